namespace OrderWizard;

/// <summary>A reason not to save, for the user to read.</summary>
public sealed class Refusal(string message) : Exception(message);

public sealed class Order
{
    public int Id { get; init; }
    /// <summary>The row version, which every write raises.</summary>
    public long Version { get; set; } = 1;
    public string Address { get; set; } = "";
    public int Reserved { get; set; }
    public decimal Paid { get; set; }
    public bool Confirmed { get; set; }

    public string Resource => $"orders/{Id}";
}

/// <summary>What one attempt at a step adds to an order. Its opposite undoes it.</summary>
public sealed record Change(int Reserved = 0, decimal Paid = 0, bool Confirms = false)
{
    public Change Opposite() => new(-Reserved, -Paid, Confirms);
}

/// <summary>The tables.</summary>
public sealed class Shop
{
    public const decimal Price = 25;

    public int Stock { get; set; } = 20;
    public decimal Takings { get; set; }
    public List<Order> Orders { get; init; } = [.. Enumerable.Range(1, 3).Select(id => new Order { Id = id })];

    /// <summary>One row per attempt, under a unique key: what it changed, or null if it is void or undone.</summary>
    public Dictionary<string, Change?> Markers { get; init; } = [];

    public Order? OrderNamed(string resource) => Orders.Find(order => order.Resource == resource);

    /// <summary>As <c>UPDATE … WHERE id = @id AND version = @version</c>: this is what stops a stalled request.</summary>
    public Order OrderAt(string resource, long version) => OrderNamed(resource) is { } order && order.Version == version
        ? order
        : throw new Refusal("The order has changed since this page was loaded. Reload it.");

    /// <summary>Returns the order's new version.</summary>
    public long Apply(Order order, Change change)
    {
        Stock -= change.Reserved;
        order.Reserved += change.Reserved;
        Takings += change.Paid;
        order.Paid += change.Paid;
        order.Confirmed ^= change.Confirms;
        return ++order.Version;
    }
}
