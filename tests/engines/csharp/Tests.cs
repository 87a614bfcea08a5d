// The library, on stepped local matches. csharp_test.py runs each public method on both runtimes.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Runtime.CompilerServices;
using Lockstep;
using Skirmish;
using static Check;

static class Tests
{
    static GameModule Module(string name) => GameModule.Open(Environment.GetEnvironmentVariable("GAME_" + name));

    // The module is disposed first on purpose: the match must keep it loaded.
    static LocalMatch Start(string game, MatchOptions options = null)
    {
        using GameModule module = Module(game);
        (options ??= new MatchOptions()).Stepped = true;
        return LocalMatch.Start(module, options);
    }

    static LockstepClient Join(LocalMatch match, Bindings bindings = null)
    {
        LockstepClient client = match.Connect(new ClientOptions { Name = "Zoë", Bindings = bindings });
        match.Step(3);
        return client;
    }

    static LockstepClient Predicting(LocalMatch match) => match.Connect(new ClientOptions
    {
        Bindings = SkirmishGame.Bindings,
        Module = Module("skirmish"),
        Predict = true,
        Lag = TimeSpan.FromMilliseconds(150)
    });

    const string Everything = "{\"what\":{\"on\":true,\"a\":-1,\"b\":2,\"c\":-3,\"d\":4,\"e\":-5,\"f\":6,\"g\":\"-7\"," +
        "\"h\":\"8\",\"i\":1.5,\"j\":0.25,\"k\":0.125,\"who\":null,\"mood\":\"very_cross\",\"at\":{\"x\":2.5,\"y\":-3}," +
        "\"word\":\"naïve\",\"floats\":[1.0,2.0,3.0],\"flags\":[false,true],\"moods\":[\"veryCross\"],\"friends\":[]," +
        "\"corners\":[{\"tag\":9,\"weight\":0.5}]}}";

    [MethodImpl(MethodImplOptions.NoInlining)]
    static T ByValue<T>(T value) => value;

    public static void StructsCarryEveryKindOfFieldThroughTheGame()
    {
        using LocalMatch match = Start("shapes");
        using LockstepClient client = Join(match, Shapes.ShapesGame.Bindings);
        Shapes.Mixed sent = client.Default<Shapes.Mixed>();
        (sent.On, sent.A, sent.B, sent.C, sent.D, sent.E, sent.F, sent.G, sent.H) = (true, -1, 2, -3, 4, -5, 6, -7, 8);
        (sent.J, sent.K, sent.Mood, sent.At, sent.Word) = (0.25f, 0.125, Shapes.Mood.VeryCross, new Vec2(2.5, -3), "naïve");
        (sent.Floats[0], sent.Floats[1], sent.Floats[2], sent.Flags[1]) = (1, 2, 3, true);
        sent.Floats = ByValue(sent.Floats);
        sent.Moods.Add(Shapes.Mood.VeryCross2);
        sent.Corners.Add(ByValue(new Shapes.Corner { Tag = 9, Weight = 0.5 }));
        Value heard = null;
        client.Notice += (notice, _) => heard = notice.Clone();
        Equal(client.Order(new Shapes.Say { What = sent }), 1ul);
        Equal(client.Order(new Shapes.Clear()), 2ul);
        match.Step(2);

        Equal(client.OrdersApplied, 2ul);
        Equal(heard.ToJson(), Everything);
        That(!heard.Is(out Shapes.Say _) && heard.Is(out Shapes.Said said) && said.What.G == -7, "it is a Said");
        That(client.TryGet(client.Entities<Shapes.LS>()[0], out Shapes.Kept kept), "an entity has it");
        Equal((kept.What.Word.ToString(), kept.What.Corners[0].Weight, (double)kept.What.I), ("naïve", 0.5, 1.5));
        Throws<IndexOutOfRangeException>(() => _ = kept.What.Corners[1], "");
        sent.Corners.Add(default);
        Throws<IndexOutOfRangeException>(() => sent.Corners.Add(default), "");
        Throws<ArgumentException>(() => sent.Word = "naïves", "7 bytes");
        Throws<OverflowException>(() => new Vec2(32768, 0), "");
    }

    public static void NamesReachEveryKindOfFieldWithoutBindings()
    {
        using LocalMatch match = Start("shapes");
        using LockstepClient client = Join(match);
        Value say = client.Schema.NewValue("Say").Set("what.on", true).Set("what.j", 0.25).Set("what.k", 0.125);
        foreach (var (name, number) in "abcdefgh".Zip(new[] { -1, 2, -3, 4, -5, 6, -7, 8 }, (a, b) => (a, b)))
            say.Set($"what.{name}", number);
        say.Set("what.mood", "very_cross").Set("what.at.x", 2.5).Set("what.at.y", -3).Set("what.word", "naïve");
        say.Set("what.floats", 1).Set("what.floats", 2, 1).Set("what.floats", 3, 2).Set("what.flags", true, 1);
        say.Set("what.moods", "veryCross");
        say.Set("what.corners", client.Schema.NewValue("Corner").Set("tag", 9).Set("weight", 0.5), 0);
        client.Order(say);
        match.Step(2);

        Entity first = client.Entities("Kept")[0];
        Value kept = client.Schema.NewValue("Kept");
        That(client.Read(first, kept), "the entity has it");
        Equal(kept.ToJson(), Everything);
        Equal((kept.GetText("what.word"), kept.Length("what.moods"), kept.GetNumber("what.floats", 2)), ("naïve", 1, 3.0));
        Equal(kept.GetItem("what.corners", 0).GetNumber("weight"), 0.5);
        Equal((client.GetNumber(first, "Kept.what.e"), client.GetNumber(first, "Entity.class")), (-5, null));
        client.Order(say.Reset().Set("what.friends", first));
        match.Step(2);
        client.Read(client.Entities("Kept").ToArray().Single(each => each != first), kept);
        Equal((kept.GetEntity("what.friends"), kept.Length("what.corners")), (first, 0));
    }

    public static void MistakesThrowAndNameTheirCause()
    {
        using LocalMatch match = Start("shapes");
        using LockstepClient client = match.Connect();
        Throws<InvalidOperationException>(() => client.Entities("Kept"), "not joined");
        using LockstepClient other = Join(match);
        Value say = client.Schema.NewValue("Say");
        Throws<KeyNotFoundException>(() => client.Entities("Lost"), "no type `Lost`");
        Throws<KeyNotFoundException>(() => say.Set("what.z", 1), "no field `what.z`; it has what.on");
        Throws<KeyNotFoundException>(() => client.TryInterpolate(default, "Kept.what", out Vector2 _), "what.x");
        Throws<ArgumentException>(() => client.Entities("Say"), "Order, and not Component");
        Throws<ArgumentException>(() => client.Read(say), "Order, and not Singleton");
        Throws<ArgumentException>(() => say.GetNumber("what.who"), "not a number");
        Throws<ArgumentException>(() => say.Set("what.a", "one"), "not a text");
        Throws<ArgumentException>(() => say.Set("what.mood", "sad"), "it has calm");
        Throws<ArgumentException>(() => say.Set("what.corners", say, 0), "the item's type");
        Throws<ArgumentException>(() => other.Order(say), "another client");
        Throws<ArgumentException>(() => client.Interpolate(new Entity[2], "Kept.what.at", new Vector2[1]), "only 1");
        Throws<ArgumentException>(() => match.Connect(new ClientOptions { Name = "a\0b" }), "zero");
        Throws<ArgumentException>(() => match.Connect(new ClientOptions { Predict = true }), "Module");
        Throws<ArgumentOutOfRangeException>(() => say.GetNumber("what.moods"), "below 0");
        Throws<ArgumentOutOfRangeException>(() => say.Set("what.moods", 0, 1), "below 1");
        Throws<ArgumentOutOfRangeException>(() => say.Set("what.floats", 0, -1), "below 3");
        Throws<ArgumentOutOfRangeException>(() => match.Step(-1), "negative");
        Throws<ArgumentNullException>(() => LockstepClient.Connect(null), "address");
        Throws<InvalidOperationException>(() => client.Order(new Shapes.Clear()), "Bindings");
        Throws<LockstepException>(() => client.Hold(say), "`Say` is declared as");
        Throws<LockstepException>(() => client.TryInterpolate(default, "Kept.what.word", out float _), "single number");
        Throws<LockstepException>(() => client.SetArea(1, 0, 0, 0), "");
        Throws<LockstepException>(() => GameModule.Open("./gone.so"), "gone.so");
        Throws<LockstepException>(() => Start("skirmish", new MatchOptions { SettingsJson = "{\"gaols\":1}" }), "gaols");
        Throws<LockstepException>(() => LocalMatch.Replay(Module("shapes"), new byte[100]), "");
        Equal((client.PlayerName(1), client.PlayerName(257), client.PlayerTeam(-1)), ("Zoë", null, -1));
        Equal(client.Order(say), 1ul);
    }

    public static void BindingsThatDifferAreRefusedAtTheJoin()
    {
        Bindings Skirmish() => new("skirmish");
        foreach (var (bindings, cause) in new[]
        {
            (Armies.ArmiesGame.Bindings, "are for `armies`, and the room runs `skirmish`"),
            (Skirmish().Add<Gun>("Cannon", Role.Component), "the type `Cannon`"),
            (Skirmish().Add<Gun>("Gun", Role.Order), "Order in the bindings"),
            (Skirmish().Add<Gun>("Gun", Role.Component, "ready_at: i64 at 0"), "`ready_at: u64 at 0` in the room"),
            (Skirmish().Add<Gun>("Gun", Role.Component), "has nothing in the bindings"),
            (Skirmish().Add<int>("Gun", Role.Component, "ready_at: u64 at 0"), "4 bytes")
        })
        {
            using LocalMatch match = Start("skirmish");
            using LockstepClient client = match.Connect(new ClientOptions { Bindings = bindings });
            client.Joined += () => That(false, "no handler runs");
            Equal(Throws<LockstepException>(() => match.Step(3), cause).Kind, ErrorKind.Version);
            match.Step(40);
            That(!client.Poll() && client.State == ClientState.Closed, "it has left");
        }
    }

    public static void PredictionShowsAnInputBeforeTheServerHasIt()
    {
        using LocalMatch match = Start("skirmish");
        using LockstepClient client = Predicting(match);
        var stages = new List<(ulong Id, NoticeStage Stage)>();
        client.PredictedNotice += (notice, _, id, stage) => stages.Add((id, stage));
        match.Step(60);
        Entity hero = client.FindOwned<Hero>();
        client.TryGet(hero, out Position before);
        client.Hold(new Pad { MoveX = 1, Fire = true });
        match.Step(3);
        client.TryGet(hero, out Position predicted);
        client.TryGetConfirmed(hero, out Position confirmed);
        That(predicted.At.X > before.At.X && confirmed.At.X == before.At.X, "only the prediction has moved");
        That(client.IsPredicted(hero) && client.Prediction.IsActive && client.Prediction.Tick > client.Tick, "it is ahead");
        match.Step(20);
        Equal(stages[0].Stage, NoticeStage.Predicted);
        That(stages.Contains((stages[0].Id, NoticeStage.Confirmed)), "the shot is confirmed");
    }

    public static void BulkReadsEqualSingleOnes()
    {
        using LocalMatch match = Start("skirmish");
        using LockstepClient client = Join(match, SkirmishGame.Bindings);
        match.Step(30);
        Entity[] all = client.Entities().ToArray().Append(Entity.None).ToArray();
        var (places, radii, units) = (new Vector2[all.Length], new float[all.Length], new Unit[all.Length]);
        client.Interpolate(all, "Position.at", places);
        client.Interpolate(all, "Unit.radius", radii);
        client.Get<Unit>(all, units);
        for (int i = 0; i < all.Length; i++)
        {
            bool placed = client.TryGet(all[i], out Position newest);
            Equal(client.TryInterpolate(all[i], "Position.at", out Vector2 at), placed);
            That(placed ? at == places[i] && Vector2.Distance(at, newest.At) < 2 : float.IsNaN(places[i].X), "places agree");
            Equal(radii[i], client.TryGet(all[i], out Unit unit) ? (float)unit.Radius : float.NaN);
            Equal(units[i], unit);
        }
        Equal(client.Entities<Unit>().Length, radii.Count(radius => radius > 0));
        That(client.Entities<Unit>().Length >= 3, "a team is in view");
        Entity hero = client.FindOwned("Hero");
        That(client.Has<Bot>(hero) && !client.IsEnabled<Bot>(hero) && !client.Has(hero, "Ball"), "a person plays it");
    }

    public static void DataSettingsAndTheResultAreRead()
    {
        var options = new MatchOptions { SettingsJson = "{\"minions\":1}", LastTick = 10 };
        options.DataFiles["units.csv"] = System.Text.Encoding.UTF8.GetBytes("kind,health,radius,mass,speed,sight," +
            "gun_damage,gun_range,gun_wait\n" + string.Concat(Enum.GetNames(typeof(Kind)).Select(
                kind => $"{kind.ToLowerInvariant()},77,0.5,1,5,10,1,5,1\n")));
        using LocalMatch match = Start("skirmish", options);
        using LockstepClient client = match.Connect(new ClientOptions { Bindings = SkirmishGame.Bindings },
            team: 1, joinJson: "{\"hero\":\"heavy\"}");
        var events = new List<string>();
        client.StateChanged += state => events.Add(state.ToString());
        client.Ended += () => events.Add(client.TryGet(out Outcome outcome) ? outcome.Winner.ToString() : "");
        match.Step(3);
        client.TryGet(client.FindOwned<Hero>(), out Unit unit);
        Equal((unit.Team, unit.Kind, client.GetData<Units>().Rows[3].Health), (Team.Red, Kind.Heavy, (short)77));
        Map map = client.GetData<Map>();
        Equal(map.Tiles.Length, map.Width * map.Height);
        Value named = client.Schema.NewValue("Map");
        That(client.Read(named), "the map has arrived");
        Equal((named.Length("tiles"), named.GetNumber("tiles", 5)), (map.Tiles.Length, (double)map.Tiles[5]));
        Equal(named.GetItem("spawns", 1).GetNumber("at.x"), map.Spawns[1].At.X);
        match.Set("goals", "9");
        match.Pause();
        match.Step(5);
        match.Pause(false);
        match.Step(2);
        That(client.TryGet(out Rules rules) && rules.Goals == 9 && rules.Minions == 1, "the settings changed");
        That(!client.TryGet(out Outcome _), "there is no result yet");
        match.Step(20);
        Equal(string.Join(" ", events), "Running Paused Running Ended Nobody");
        That(!client.Poll() && client.Tick == 10 && client.ResultJson.Contains("nobody"), "it ended at its last tick");
        client.Dispose();
        Throws<ObjectDisposedException>(() => named.Length("tiles"), "");
    }

    public static void AnAreaLimitsTheViewAndOrdersMoveUnits()
    {
        using LocalMatch match = Start("armies");
        using LockstepClient client = match.Connect(new ClientOptions { Bindings = Armies.ArmiesGame.Bindings });
        var seen = new HashSet<Entity>();
        client.Entered += entity => seen.Add(entity);
        client.Left += entity => seen.Remove(entity);
        client.Destroyed += entity => seen.Remove(entity);
        match.Step(5);
        int whole = client.Entities<Armies.Position>().Length;
        Entity unit = client.Entities<Armies.Position>()[0];
        client.TryGet(unit, out Armies.Position start);
        var move = new Armies.Move { To = new Vec2(start.At.X, start.At.Y + 30) };
        move.Units.Add(unit);
        client.Order(move);
        client.SetArea(start.At.X - 10, start.At.Y - 10, start.At.X + 10, start.At.Y + 10);
        match.Step(45);
        int part = client.Entities<Armies.Position>().Length;
        That(part < whole && client.AreaSampling == 1, $"{part} of {whole} are in the box");
        That(seen.SetEquals(client.Entities().ToArray()), "the events follow the view");
        client.ClearArea();
        match.Step(5);
        That(client.AreaSampling == 0 && client.Entities<Armies.Position>().Length > part, "the view is whole again");
        That(client.TryGet(unit, out Armies.Position end) && end.At.Y > start.At.Y + 1, "the unit has obeyed");
    }

    public static void AReplayIsSteeredAndShowsAChosenView()
    {
        using LocalMatch match = Start("skirmish", new MatchOptions { Bots = 1, Seed = 7, RecordInMemory = true });
        using LockstepClient player = Join(match);
        player.Hold(player.Schema.NewValue("Pad").Set("move_x", 1));
        match.Step(60);
        match.End();
        File.WriteAllBytes("match.lsrec", match.TakeRecording());

        using GameModule module = Module("skirmish");
        using LocalMatch fromBytes = LocalMatch.Replay(module, File.ReadAllBytes("match.lsrec"));
        using LocalMatch replay = LocalMatch.Replay(module, "match.lsrec", stepped: true);
        Equal((fromBytes.LastTick, replay.LastTick), (match.Tick, match.Tick));
        using LockstepClient viewer = Join(replay);
        viewer.SetReplaySpeed(0);
        viewer.SeekReplay(match.Tick);
        viewer.ChooseView(LockstepClient.FullView);
        replay.Step(10);
        Equal((viewer.Player, viewer.Tick, replay.Hash, replay.HasDiverged), (-1, match.Tick, match.Hash, false));
        Equal(viewer.Entities("Hero").Length, 6);
        viewer.ChooseView(0);
        replay.Step(10);
        That(viewer.Entities("Hero").Length < 6, "the fog hides enemies");
        Equal(viewer.ViewJson(), player.ViewJson());
    }

    public static void ASimulatingClientStaysInStep()
    {
        using LocalMatch match = Start("skirmish");
        using LockstepClient client = match.Connect(new ClientOptions { Module = Module("skirmish"), Simulate = true });
        match.Step(30);
        Equal((client.Tick, client.Stats.Desyncs, client.Entities("Hero").Length), (match.Tick, 0ul, 6));
        Equal((client.Game, client.TickRateHz, client.RulesVersion), ("skirmish", 30, 1u));
    }

    public static void ARefusedViewWarnsAndAResumeTokenTakesTheSeat()
    {
        using LocalMatch match = Start("skirmish");
        using LockstepClient first = Join(match), second = Join(match);
        string warning = null;
        second.Warned += text => warning = text;
        second.ChooseView(LockstepClient.FullView);
        match.Step(5);
        That(warning?.Length > 0, "a player may not see everything");
        using LockstepClient heir = match.Connect(new ClientOptions { ResumeToken = second.ResumeToken });
        match.Step(5);
        Equal((heir.Player, heir.State), (1, ClientState.Running));
        Equal(Throws<LockstepException>(() => second.Poll(), "").Kind, ErrorKind.Refused);
        That(!second.Poll(), "the error is thrown once");
    }

    public static void HandlersMayThrowLeaveAndDispose()
    {
        LocalMatch match = Start("skirmish");
        LockstepClient thrower = match.Connect(), leaver = match.Connect(), disposer = match.Connect();
        int updates = 0;
        thrower.Joined += () => throw new FormatException("mine");
        leaver.Updated += _ => leaver.Leave();
        disposer.Updated += _ =>
        {
            updates++;
            Throws<InvalidOperationException>(() => thrower.Poll(), "may not call Poll");
            Throws<InvalidOperationException>(() => match.Step(), "may not call Step");
            disposer.Dispose();
        };
        Throws<FormatException>(() => match.Step(5), "mine");
        match.Step(40);
        Equal((updates, thrower.State, leaver.State), (1, ClientState.Running, ClientState.Closed));
        Throws<ObjectDisposedException>(() => disposer.Poll(), "LockstepClient");

        thrower.Updated += _ => match.Dispose();
        match.Step(5);
        Throws<ObjectDisposedException>(() => match.Step(), "LocalMatch");
        That(!thrower.Poll() && thrower.Entities().Length > 0, "a client outlives its match");
    }

    static bool IsLoaded(string game) => File.ReadAllText("/proc/self/maps").Contains(game + ".so");

    public static void TheCollectorFreesWhatWasNotDisposed()
    {
        // On a thread of its own, since Mono scans stacks conservatively.
        var thread = new System.Threading.Thread(() =>
        {
            LocalMatch match = Start("skirmish");
            Predicting(match);
            for (int i = 0; i < 10; i++, GC.Collect(), GC.WaitForPendingFinalizers())
                match.Step(3);
            That(IsLoaded("skirmish"), "the module is loaded while it is used");
            GC.KeepAlive(match);
        });
        thread.Start();
        thread.Join();
        for (int i = 0; i < 20 && IsLoaded("skirmish"); i++, GC.WaitForPendingFinalizers())
            GC.Collect();
        That(!IsLoaded("skirmish"), "the module is unloaded");
    }

    public static void AFrameAllocatesNothing()
    {
        using LocalMatch match = Start("skirmish", new MatchOptions { SettingsJson = "{\"goals\":0}" });
        using LockstepClient client = Predicting(match);
        int shots = 0, entered = 0;
        client.Notice += (notice, _) => shots += notice.Is(out Shot _) ? 1 : 0;
        client.PredictedNotice += (_, _, _, _) => { };
        client.Entered += _ => entered++;
        match.Step(30);
        var (places, units) = (new Vector2[256], new Unit[256]);
        Value pad = client.Schema.NewValue("Pad");

        long Allocated(int frames, Action extra)
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            for (int frame = 0; frame < frames; frame++)
            {
                match.Step();
                client.Poll();
                client.Hold(pad.Set("move_x", 1));
                client.Hold(new Pad { MoveX = 1, Fire = true, Rocket = true });
                client.SetArea(-1000, -1000, 1000, 1000);
                ReadOnlySpan<Entity> all = client.Entities();
                client.Interpolate(all, "Position.at", places);
                client.Get<Unit>(client.Entities<Unit>(), units);
                Entity hero = client.FindOwned<Hero>();
                client.TryInterpolate(hero, "Position.at", out Vector2 _);
                client.TryGet(hero, out Health _);
                client.TryGet(out Score score);
                _ = (score.Goals[1], client.GetNumber(hero, "Health.hp"), client.Stats, client.Prediction, client.Tick);
                extra();
            }
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }

        Action nothing = () => { };
        Allocated(300, nothing); // The lists of entities grow to fit.
        shots = entered = 0;
        Equal(Allocated(300, nothing), 0);
        That(shots > 0 && entered > 0, "the frames had events");
        That(Allocated(1, () => _ = client.Game) > 0, "one string would be counted");
    }
}
