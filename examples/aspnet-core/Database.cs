using System.Text.Json;

namespace OrderWizard;

/// <summary>Stands in for your database: one JSON file, and transactions that commit whole or not at all.</summary>
public sealed class Database(string path)
{
    readonly Lock gate = new();

    public Shop Read()
    {
        lock (gate) return File.Exists(path) ? JsonSerializer.Deserialize<Shop>(File.ReadAllBytes(path))! : new();
    }

    /// <summary>An exception rolls everything back.</summary>
    public T Transaction<T>(Func<Shop, T> work)
    {
        lock (gate)
        {
            var shop = Read();
            var result = work(shop);
            File.WriteAllBytes($"{path}.new", JsonSerializer.SerializeToUtf8Bytes(shop));
            File.Move($"{path}.new", path, overwrite: true);
            return result;
        }
    }
}
