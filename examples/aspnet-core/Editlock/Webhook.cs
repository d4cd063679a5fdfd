using System.Security.Cryptography;
using System.Text;
using System.Text.Json;

namespace Editlock;

public sealed record Webhook(string Type, WebhookData Data)
{
    const int ToleranceSeconds = 5 * 60;

    /// <summary>The request's event, or null unless it has a recent Standard Webhooks signature.</summary>
    public static async Task<Webhook?> Read(HttpRequest request, EditlockSettings settings)
    {
        var (id, timestamp) = (request.Headers["webhook-id"], request.Headers["webhook-timestamp"]);
        var now = DateTimeOffset.UtcNow.ToUnixTimeSeconds();
        if (!long.TryParse(timestamp, out var sent) || sent < now - ToleranceSeconds || sent > now + ToleranceSeconds)
            return null;

        // The signature covers the bytes as they were sent, so parsing comes last.
        using var buffer = new MemoryStream();
        await request.Body.CopyToAsync(buffer);
        var body = buffer.ToArray();
        byte[] signed = [.. Encoding.UTF8.GetBytes($"{id}.{timestamp}."), .. body];
        var signature = Convert.ToBase64String(HMACSHA256.HashData(settings.WebhookKey, signed));
        var expected = Encoding.UTF8.GetBytes($"v1,{signature}");
        var matches = request.Headers["webhook-signature"].ToString().Split(' ')
            .Any(given => CryptographicOperations.FixedTimeEquals(Encoding.UTF8.GetBytes(given), expected));
        return matches ? JsonSerializer.Deserialize<Webhook>(body, EditlockClient.Json) : null;
    }
}

public sealed record WebhookData(string Space, string Resource, Attempt? Step);
