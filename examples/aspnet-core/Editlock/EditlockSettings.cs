using System.Text;

namespace Editlock;

public sealed record EditlockSettings(string Url, string Space, byte[] Secret, byte[] WebhookKey)
{
    public string Endpoint => $"{Url}/v1/spaces/{Uri.EscapeDataString(Space)}";

    public static EditlockSettings From(IConfiguration configuration)
    {
        string Required(string name) => configuration[name] is { Length: > 0 } value
            ? value
            : throw new InvalidOperationException($"Set {name}; see README.md.");

        return new(
            Required("EDITLOCK_URL").Trim().TrimEnd('/'),
            configuration["EDITLOCK_SPACE"] ?? "shop",
            Encoding.UTF8.GetBytes(Required("EDITLOCK_SECRET")),
            Convert.FromBase64String(Required("EDITLOCK_WEBHOOK_SECRET").Replace("whsec_", "")));
    }
}
