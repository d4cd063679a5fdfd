using System.Buffers.Text;
using System.Security.Claims;
using System.Security.Cryptography;
using System.Text;
using System.Text.Json;

namespace Editlock;

/// <summary>Whom a ticket speaks for. <c>Sid</c> names one login; it is not the session cookie.</summary>
public sealed record Actor(string Id, string Name, string? Sid = null)
{
    public static Actor Of(ClaimsPrincipal user) => new(
        user.FindFirstValue(ClaimTypes.NameIdentifier)!,
        user.FindFirstValue(ClaimTypes.Name)!,
        user.FindFirstValue(ClaimTypes.Sid));
}

/// <summary>An HS256 JWT. The shared framework has no JWT library; any will do in its place.</summary>
public static class Ticket
{
    public static string Sign(EditlockSettings settings, Actor actor, string role, string scope)
    {
        var now = DateTimeOffset.UtcNow.ToUnixTimeSeconds();
        var claims = new
        {
            aud = "editlock", iat = now, exp = now + 600,
            sub = actor.Id, name = actor.Name, sid = actor.Sid,
            space = settings.Space, scope = new[] { scope }, role,
        };
        var signed = $"{Part(new { alg = "HS256", typ = "JWT" })}.{Part(claims)}";
        var signature = HMACSHA256.HashData(settings.Secret, Encoding.ASCII.GetBytes(signed));
        return $"{signed}.{Base64Url.EncodeToString(signature)}";
    }

    static string Part(object json) => Base64Url.EncodeToString(JsonSerializer.SerializeToUtf8Bytes(json));
}
