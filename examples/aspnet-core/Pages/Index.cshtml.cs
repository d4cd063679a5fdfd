using System.ComponentModel.DataAnnotations;
using System.Security.Claims;
using Editlock;
using Microsoft.AspNetCore.Authentication;
using Microsoft.AspNetCore.Mvc;
using Microsoft.AspNetCore.Mvc.RazorPages;

namespace OrderWizard.Pages;

public sealed class IndexModel(Database database, EditlockClient editlock, ILogger<IndexModel> log) : PageModel
{
    public Shop Shop { get; } = database.Read();

    /// <summary>Stands in for your login: it asks for no password. Keep the new <c>Sid</c> for each login.</summary>
    public async Task<IActionResult> OnPost([StringLength(60)] string name)
    {
        if (!ModelState.IsValid) return Page();
        Claim[] claims =
        [
            new(ClaimTypes.NameIdentifier, name.Trim().ToLowerInvariant()),
            new(ClaimTypes.Name, name.Trim()),
            new(ClaimTypes.Sid, Guid.NewGuid().ToString()),
        ];
        await HttpContext.SignInAsync(new ClaimsPrincipal(new ClaimsIdentity(claims, "example")));
        return RedirectToPage();
    }

    public async Task<IActionResult> OnPostSignOut()
    {
        await HttpContext.SignOutAsync();
        var actor = Actor.Of(User);
        try
        {
            if (actor.Sid is not null) await editlock.Post(actor, "end-session", new { actor.Sid });
        }
        catch (EditlockException failure)
        {
            log.LogWarning(failure, "This login's locks will end with their leases");
        }
        return RedirectToPage();
    }
}
