// The player program that scenario.py describes.
using System;
using System.Collections.Generic;
using System.Numerics;
using Lockstep;
using Skirmish;

static class Player
{
    static string Setting(string name) => Environment.GetEnvironmentVariable("LOCKSTEP_" + name) ?? "";

    public static void Run()
    {
        try
        {
            using GameModule module = Setting("MODULE") == "" ? null : GameModule.Open(Setting("MODULE"));
            using var client = LockstepClient.Connect(Setting("ADDRESS"), new ClientOptions
            {
                Name = "engine",
                Bindings = SkirmishGame.Bindings,
                Module = module,
                Predict = module != null,
                Token = Setting("TOKEN"),
                Lag = TimeSpan.FromMilliseconds(int.Parse(Setting("LAG_MS")))
            });
            if (Setting("CASE") == "unknown_field")
                client.Joined += () => client.GetNumber(client.FindOwned("Position"), "Position.altitude");
            Play(client);
        }
        catch (LockstepException error)
        {
            Console.WriteLine($"error LockstepException.{error.Kind} {error.Message}");
        }
        catch (KeyNotFoundException error)
        {
            Console.WriteLine($"error KeyNotFoundException {error.Message}");
        }
    }

    static void Play(LockstepClient client)
    {
        var said = new HashSet<string>();
        void SayOnce(string word)
        {
            if (said.Add(word))
                Console.WriteLine(word);
        }

        int joins = 0;
        ulong? returnedAt = null;
        Vector2? start = null;
        client.Joined += () =>
        {
            Console.WriteLine("joined");
            joins++;
            client.Hold(new Pad { MoveX = 1, Fire = true });
        };
        client.Updated += _ => returnedAt ??= joins >= 2 ? client.Tick : null;
        client.StateChanged += state => SayOnce(state.ToString().ToLowerInvariant());
        client.Notice += (notice, _) =>
        {
            if (notice.Is(out Shot shot) && shot.Team == Team.Blue)
                SayOnce("shot");
        };
        for (; client.Poll(); client.Wait(TimeSpan.FromMilliseconds(16)))
        {
            if (!client.IsInRoom)
                continue;
            if (client.TryInterpolate(client.FindOwned<Hero>(), "Position.at", out Vector2 at) &&
                Vector2.Distance(at, start ??= at) >= 1)
                SayOnce("moved");
            if (client.IsExact && client.Tick >= returnedAt + 30)
            {
                Console.WriteLine($"predicting {client.Prediction.Steps}");
                Console.WriteLine($"round_trip {(int)client.Stats.RoundTripMs}");
                Console.WriteLine($"view {client.ViewJson()}");
                client.Leave();
            }
        }
    }
}
