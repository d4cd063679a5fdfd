using Editlock;
using Microsoft.AspNetCore.Authentication.Cookies;
using OrderWizard;

var builder = WebApplication.CreateBuilder(args);
builder.Services.AddSingleton(EditlockSettings.From(builder.Configuration));
builder.Services.AddHttpClient<EditlockClient>(http => http.Timeout = TimeSpan.FromSeconds(3));
builder.Services.AddSingleton(new Database(builder.Configuration["SHOP_FILE"] ?? "shop.json"));
builder.Services.AddTransient<Steps>();
builder.Services.AddAuthentication(CookieAuthenticationDefaults.AuthenticationScheme)
    .AddCookie(options => options.LoginPath = "/");
builder.Services.AddRazorPages();

var app = builder.Build();
app.UseStaticFiles();
app.MapRazorPages();

// The element asks for one record. The list's badges ask for none, and only watch.
app.MapGet("/lock-ticket", (string? resource, HttpContext context, EditlockSettings settings, Database database) =>
{
    if (context.User.Identity?.IsAuthenticated != true) return Results.Unauthorized();
    // Your own rule for who may edit what goes here.
    if (resource is not null && database.Read().OrderNamed(resource) is null) return Results.NotFound();
    var (role, scope) = resource is null ? ("viewer", "orders/*") : ("editor", resource);
    context.Response.Headers.CacheControl = "no-store";
    return Results.Json(new { ticket = Ticket.Sign(settings, Actor.Of(context.User), role, scope) });
});

// 2xx means done, 5xx is tried again, and any other answer asks an administrator.
app.MapPost("/webhooks/editlock", async (HttpRequest request, EditlockSettings settings, Steps steps) =>
{
    if (await Webhook.Read(request, settings) is not { } message) return Results.Unauthorized();
    if (message is not { Type: "step.compensate", Data: { Step: { } step } data }) return Results.NoContent();
    // A 2xx would log another space's step as undone.
    if (data.Space != settings.Space) return Results.NotFound();
    await steps.Compensate(data.Resource, step.Marker);
    return Results.NoContent();
});

app.Run();
