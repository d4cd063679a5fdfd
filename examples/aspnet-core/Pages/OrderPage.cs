using Editlock;
using Microsoft.AspNetCore.Authorization;
using Microsoft.AspNetCore.Mvc;
using Microsoft.AspNetCore.Mvc.Filters;
using Microsoft.AspNetCore.Mvc.RazorPages;

namespace OrderWizard.Pages;

/// <summary>A page whose form is guarded by the element.</summary>
[Authorize]
public abstract class OrderPage(Database database) : PageModel
{
    protected Database Database { get; } = database;
    public Order Order { get; private set; } = null!;

    [BindProperty(Name = "editlock_token")] public string? Token { get; set; }
    [BindProperty(Name = "editlock_version")] public long? PostedVersion { get; set; }

    /// <summary>A form that is shown again keeps the version that was posted, not the row's present one.</summary>
    public long Version => PostedVersion ?? Order.Version;

    public override void OnPageHandlerExecuting(PageHandlerExecutingContext context)
    {
        if (Database.Read().OrderNamed($"orders/{RouteData.Values["id"]}") is { } order) Order = order;
        else context.Result = NotFound();
    }

    /// <summary>Runs a save. If it is refused, the form comes back with the reason and with what was typed.</summary>
    protected async Task<IActionResult> Submit(Func<Submission, Task<IActionResult>> save)
    {
        try
        {
            if (Token is null || PostedVersion is null) throw new Refusal("This page does not hold the order's lock.");
            return await save(new(Actor.Of(User), Order.Resource, Token, PostedVersion.Value));
        }
        catch (Exception refusal) when (refusal is Refusal or EditlockException)
        {
            ModelState.AddModelError("", refusal.Message);
            return Page();
        }
    }
}
