// Times reads of 10,000 positions. Each line has one round's microseconds: in C, in one C# call,
// and in a C# call for each entity. The last has the bytes that a frame allocated.
using System;
using System.Diagnostics;
using System.Linq;
using System.Numerics;
using System.Runtime.InteropServices;
using Lockstep;

static class Bench
{
    const int Count = 10000, Rounds = 100;

    [DllImport("bench")]
    static extern double time_read(SafeHandle client, ref Entity entities, int count, ref Vector2 xy);

    static double Time(Action action)
    {
        long start = Stopwatch.GetTimestamp();
        action();
        return (Stopwatch.GetTimestamp() - start) * 1e6 / Stopwatch.Frequency;
    }

    static void Main(string[] arguments)
    {
        using var module = GameModule.Open(arguments[0]);
        using var match = LocalMatch.Start(module, new MatchOptions { Stepped = true, SettingsJson = "{\"units\":21000}" });
        // With lag, the moment to draw lies between two ticks.
        using var client = match.Connect(new ClientOptions { Lag = TimeSpan.FromMilliseconds(50) });
        match.Step(20);
        Entity[] units = client.Entities("Position").Slice(0, Count).ToArray();
        Vector2[] fromC = new Vector2[Count], inBulk = new Vector2[Count], singly = new Vector2[Count];
        // Apart from Main, so that Mono loads bench.c only after the library that it needs.
        Func<double> inC = () => time_read(client.Handle, ref units[0], Count, ref fromC[0]);
        Action bulk = () => client.Interpolate(units, "Position.at", inBulk);
        Action each = () =>
        {
            for (int i = 0; i < Count; i++)
                client.TryInterpolate(units[i], "Position.at", out singly[i]);
        };
        for (int round = 0; round < Rounds; round++)
        {
            double eachUs = Time(each), bulkUs = 0, cUs = 0;
            for (int turn = 0; turn < 2; turn++) // Each goes first in half of the rounds.
                if (turn == round % 2)
                    cUs = inC();
                else
                    bulkUs = Time(bulk);
            Console.WriteLine(FormattableString.Invariant($"{cUs} {bulkUs} {eachUs}"));
        }
        if (!fromC.SequenceEqual(inBulk) || !fromC.SequenceEqual(singly) || fromC.Distinct().Count() < Count / 2)
            throw new Exception("the three reads should give the same, distinct positions");

        long before = 0;
        for (int frame = 0; frame < 2; frame++) // The first may load types.
        {
            before = GC.GetAllocatedBytesForCurrentThread();
            match.Step();
            client.Poll();
            client.Interpolate(client.Entities("Position").Slice(0, Count), "Position.at", inBulk);
        }
        Console.WriteLine(GC.GetAllocatedBytesForCurrentThread() - before);
    }
}
