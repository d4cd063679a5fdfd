using Editlock;

namespace OrderWizard;

/// <summary>Who submitted a guarded form, for which record, with the element's two hidden fields.</summary>
public sealed record Submission(Actor Actor, string Resource, string Token, long Version);

/// <summary>
/// The marker recipe. A step and its compensation race to insert the attempt's marker, each in its own
/// transaction: a step that finds one aborts, and a compensation undoes only what a step's marker records.
/// </summary>
public sealed class Steps(EditlockClient editlock, Database database)
{
    static readonly Actor Compensator = new("order-wizard", "The order desk");

    /// <summary>Runs one step's transaction between its two log entries, and returns the new version.</summary>
    public async Task<long> Run(Submission form, int step, string name, Func<Shop, Order, Change> decide)
    {
        var marker = await Begin(form, step, name);
        long version;
        try
        {
            version = database.Transaction(shop =>
            {
                if (shop.Markers.ContainsKey(marker)) throw new Refusal("This step was called off. Reload the page.");
                var order = shop.OrderAt(form.Resource, form.Version);
                var change = decide(shop, order);
                shop.Markers.Add(marker, change);
                return shop.Apply(order, change);
            });
        }
        // Only a certain failure is reported. After any other the step stays begun, for Settle or Compensate.
        catch (Refusal)
        {
            await Finish(form, marker, null);
            throw;
        }
        await Finish(form, marker, version);
        return version;
    }

    /// <summary>Safe to repeat, and to run before the step itself has committed.</summary>
    public Task Compensate(string resource, string marker)
    {
        var version = database.Transaction(shop =>
        {
            var order = shop.OrderNamed(resource)!;
            if (shop.Markers.GetValueOrDefault(marker) is { } change) shop.Apply(order, change.Opposite());
            shop.Markers[marker] = null;
            return order.Version;
        });
        // Pages that still show the half-done order become stale.
        return editlock.Post(Compensator, "saved", new { resource, version });
    }

    async Task<string> Begin(Submission form, int step, string name)
    {
        var request = new { form.Resource, form.Token, form.Version, step, name, compensate = true };
        Task<Attempt> Call() => editlock.Post<Attempt>(form.Actor, "operations/begin-step", request);
        try
        {
            return (await Call()).Marker;
        }
        catch (EditlockException refused) when (refused.Problem is { Code: "step_open", Operation.OpenMarker: { } open })
        {
            await Settle(form, open);
            return (await Call()).Marker;
        }
    }

    /// <summary>An earlier request died in mid-step. Either it committed, or from now on it cannot.</summary>
    Task Settle(Submission form, string marker) => Finish(form, marker, database.Transaction(shop =>
    {
        shop.Markers.TryAdd(marker, null);
        return shop.Markers[marker] is null ? null : shop.OrderNamed(form.Resource)?.Version;
    }));

    /// <summary>With no new version, the attempt failed and its step is still to do.</summary>
    Task Finish(Submission form, string marker, long? version) => editlock.Post(
        form.Actor, "operations/finish-step", new { form.Resource, form.Token, marker, version, failed = version is null });
}
