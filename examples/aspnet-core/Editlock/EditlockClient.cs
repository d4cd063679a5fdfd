using System.Text.Json;

namespace Editlock;

// The parts of the service's answers that this application reads. /openapi.json has the rest.
public sealed record Operation(int Step, string? OpenMarker);
public sealed record ResourceStatus(string Status, Operation? Operation);
public sealed record Attempt(string Marker);
public sealed record Problem(string Code, string Detail, Operation? Operation = null);

public sealed class EditlockException(Problem problem) : Exception(problem.Detail)
{
    public Problem Problem { get; } = problem;
}

/// <summary>Calls the service as the backend, acting for one user.</summary>
public sealed class EditlockClient(HttpClient http, EditlockSettings settings)
{
    public static readonly JsonSerializerOptions Json = new() { PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower };
    const int Tries = 3;

    public Task<ResourceStatus> Status(Actor actor, string resource) =>
        Send<ResourceStatus>(actor, $"operations/status?resource={Uri.EscapeDataString(resource)}", null);

    public Task Post(Actor actor, string call, object body) => Send<JsonElement>(actor, call, body);

    public Task<T> Post<T>(Actor actor, string call, object body) => Send<T>(actor, call, body);

    async Task<T> Send<T>(Actor actor, string path, object? body)
    {
        // One key for all tries: a call whose answer was lost is not carried out twice.
        var key = Guid.NewGuid().ToString();
        for (var tried = 0; tried < Tries; tried++)
        {
            if (tried > 0) await Task.Delay(Random.Shared.Next(50, 100) << tried);
            var method = body is null ? HttpMethod.Get : HttpMethod.Post;
            using var request = new HttpRequestMessage(method, $"{settings.Endpoint}/{path}");
            request.Headers.Authorization = new("Bearer", Ticket.Sign(settings, actor, "server", "*"));
            request.Headers.Add("Idempotency-Key", key);
            if (body is not null) request.Content = JsonContent.Create(body, options: Json);
            try
            {
                using var response = await http.SendAsync(request);
                if ((int)response.StatusCode is 429 or 502 or 503 or 504) continue;
                if (response.IsSuccessStatusCode) return (await response.Content.ReadFromJsonAsync<T>(Json))!;
                throw new EditlockException((await response.Content.ReadFromJsonAsync<Problem>(Json))!);
            }
            catch (Exception lost) when (lost is HttpRequestException or TaskCanceledException)
            {
                // A lost connection or a timeout: try again.
            }
            catch (JsonException)
            {
                // Some proxy's page, not the service's answer.
                break;
            }
        }
        throw new EditlockException(new("unavailable", "The lock service cannot be reached. Try again."));
    }
}
