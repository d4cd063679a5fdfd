using Editlock;
using Microsoft.AspNetCore.Mvc;

namespace OrderWizard.Pages;

/// <summary>A plain form, with the save recipe: verify, write if the version still holds, report.</summary>
public sealed class AddressModel(Database database, EditlockClient editlock, ILogger<AddressModel> log)
    : OrderPage(database)
{
    [BindProperty] public string? Address { get; set; }

    public void OnGet() => Address = Order.Address;

    public Task<IActionResult> OnPost() => Submit(async form =>
    {
        if (string.IsNullOrWhiteSpace(Address)) throw new Refusal("Enter an address.");
        await editlock.Post(form.Actor, "verify", new { form.Resource, form.Token, form.Version });
        var version = Database.Transaction(shop =>
        {
            var order = shop.OrderAt(form.Resource, form.Version);
            order.Address = Address.Trim();
            return ++order.Version;
        });
        try
        {
            await editlock.Post(form.Actor, "saved", new { form.Resource, form.Token, version, release = true });
        }
        catch (EditlockException failure)
        {
            log.LogWarning(failure, "The save stands, but other pages were not told");
        }
        return RedirectToPage("Index");
    });
}
