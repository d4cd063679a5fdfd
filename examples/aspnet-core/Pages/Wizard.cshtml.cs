using Editlock;
using Microsoft.AspNetCore.Mvc;

namespace OrderWizard.Pages;

/// <summary>Three pages and three transactions under one lock, which are all undone unless the last is done.</summary>
public sealed class WizardModel(Database database, EditlockClient editlock, Steps steps, IConfiguration configuration)
    : OrderPage(database)
{
    public static readonly string[] Names = ["reserve stock", "take payment", "confirm"];

    [FromRoute] public int Step { get; set; }
    [BindProperty] public int? Quantity { get; set; }
    [BindProperty] public string? Payment { get; set; }

    public bool Completed { get; private set; }
    public int LeaseSeconds => configuration.GetValue("WIZARD_LEASE_SECONDS", 3600);
    int ResumeMs => configuration.GetValue("WIZARD_RESUME_SECONDS", 300) * 1000;

    /// <summary>The service knows how far the order is, so its owner can resume on any device.</summary>
    public async Task<IActionResult> OnGet()
    {
        try
        {
            var (status, operation) = await editlock.Status(Actor.Of(User), Order.Resource);
            Completed = status == "completed";
            Quantity = Math.Max(Order.Reserved, 1);
            var reached = status == "in_progress" ? Math.Min(operation!.Step, Names.Length) : 1;
            return Completed || (Step >= 1 && Step <= reached) ? Page() : GoTo(reached);
        }
        catch (EditlockException failure)
        {
            return new ContentResult { StatusCode = 503, Content = failure.Message };
        }
    }

    public async Task<IActionResult> OnPost() => Step == 0 ? NotFound() : await Submit(async form =>
    {
        if (Step == 1 && Quantity is not > 0) throw new Refusal("Order one lamp or more.");
        if (Step == 1 && !await InProgress(form))
        {
            var start = new { form.Resource, form.Token, form.Version, name = "Order", steps = Names.Length, ResumeMs };
            await editlock.Post(form.Actor, "operations/start", start);
        }
        var version = await steps.Run(form, Step, Names[Step - 1], Decide);
        if (Step < Names.Length) return GoTo(Step + 1);
        await editlock.Post(form.Actor, "operations/complete", new { form.Resource, form.Token, version });
        return GoTo(null);
    });

    public async Task<IActionResult> OnPostCancel() => Step == 0 ? NotFound() : await Submit(async form =>
    {
        var call = await InProgress(form) ? "operations/cancel" : "release";
        await editlock.Post(form.Actor, call, new { form.Resource, form.Token });
        return RedirectToPage("Index");
    });

    /// <summary>Each step adds only what is missing, so doing it again after Back reserves and charges nothing twice.</summary>
    Change Decide(Shop shop, Order order) => Step switch
    {
        1 when Quantity > shop.Stock + order.Reserved =>
            throw new Refusal($"Only {shop.Stock + order.Reserved} lamps are in stock."),
        1 => new(Reserved: Quantity!.Value - order.Reserved),
        2 when Payment != "card" => throw new Refusal("The card was declined."),
        2 => new(Paid: order.Reserved * Shop.Price - order.Paid),
        _ => new(Confirms: !order.Confirmed),
    };

    async Task<bool> InProgress(Submission form) =>
        (await editlock.Status(form.Actor, form.Resource)).Status == "in_progress";

    RedirectToPageResult GoTo(int? step) => RedirectToPage(new { id = Order.Id, step });
}
