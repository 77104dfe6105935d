// Makes the calls that standard input names, and answers each with a line. probe.cpp is its twin.
using System;
using System.Globalization;
using System.Linq;
using System.Threading;
using Statescope;

static class Probe
{
    static void OddValues(Emitter scope)
    {
        using (var odd = scope.Machine("a \"b\"\\\n\u0001 英雄😀"))
        {
            odd.Active(new[] { "根/左\t手", "根/\"右\"" });
            odd.Set("nan", double.NaN);
            odd.Set("low", float.NegativeInfinity);
            odd.Set("tenth", 0.1f);
            odd.Set("sum", 0.1 + 0.2);
            odd.Set("huge", -1e300);
            odd.Set("least", long.MinValue);
            odd.Set("odd", 16777217UL);
            odd.Set("most", ulong.MaxValue);
            odd.Set("flag", 1UL << 63);
            odd.Set("byte", (byte)200);
            odd.Set("short", (short)-3);
            odd.Set("uint", 4000000001u);
            odd.Set("yes", true);
            odd.Set("null", (string)null);
            odd.Event("走", new[] { "左\t手", "根" }, Outcome.Pending);
            odd.Expect("根", 2);
            scope.Note("\r\n");
        }
    }

    static void World(Emitter scope, Machine hero)
    {
        Func<double, double, WorldPoint> at = (x, y) => new WorldPoint(x, y);
        scope.Outline(new[] { new[] { at(9, 9), at(8, 8) } });
        scope.Outline(new[] { new[] { at(0, 0), at(10, 0), at(10, 5.5) }, new[] { at(2, 2), at(3, 3) } }, UpAxis.NegativeY);
        hero.Position(at(1.5, -2));
        hero.Position(at(1.5, -2));
        hero.Facing(at(0, 1));
        hero.Draw(Shape.Circle(4).Text("hearing"));
        hero.Draw(Shape.Label("here").At(new WorldPoint(1, 2, 3)));
        hero.BeginEvent("Noise", "boss");
        hero.Refused(new Rule("Idle", "Run", "Sees"), Shape.Cone(6, 45).Towards(at(1, 0)), new Reading("distance", 7, "<", 6), Shape.LineTo(at(8, 2)));
        hero.EndEvent(Outcome.Ignored);
        hero.Event("Echo", new[] { "Idle" });
    }

    static void Crowd(Emitter scope)
    {
        var threads = Enumerable.Range(0, 4).Select(_ => new Thread(() =>
        {
            using (var goblin = scope.Machine("goblin"))
            {
                for (int step = 0; step < 500; step++)
                {
                    goblin.BeginEvent("Step");
                    goblin.Field("step", step);
                    goblin.Active(new[] { step % 2 != 0 ? "Left" : "Right" });
                    goblin.EndEvent(Outcome.Consumed);
                }
            }
        })).ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
    }

    static void Main(string[] args)
    {
        var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
        culture.NumberFormat.NumberDecimalSeparator = ",";
        culture.NumberFormat.NegativeSign = "−";
        CultureInfo.DefaultThreadCurrentCulture = CultureInfo.CurrentCulture = culture;

        // The emitter is never disposed: the end of the program has to deliver the rest.
        var options = new Options { BufferChars = int.Parse(args[1]), Token = args[2] };
        var scope = int.TryParse(args[0], out int port) ? Emitter.Connect("localhost", port, options) : Emitter.ToFile(args[0], options);
        scope.Chart("hero", new[] { "Idle", "Run", "Never" });
        Machine hero = scope.Machine("hero", "hero"), twin = Emitter.Off().Machine("");

        for (string line; (line = Console.ReadLine()) != null;)
        {
            string call = line.Split(' ')[0], with = line.Split(' ')[1];
            if (call == "frame") scope.Frame(int.Parse(with), int.Parse(with) / 8.0);
            if (call == "active") hero.Active(with);
            if (call == "hp") hero.Set("hp", int.Parse(with));
            if (call == "twin" && with == "gone") twin.Dispose();
            if (call == "twin" && with != "gone") twin = scope.Machine("hero", "hero");
            if (call == "twin") twin.Active(with);
            if (call == "close") scope.Dispose();
            if (call == "odd") OddValues(scope);
            if (call == "world") World(scope, hero);
            if (call == "take") hero.Won(new Rule(with, with));
            if (call == "wait") hero.Waits(new Rule("Idle", with, after: 0.5), "its exit time");
            if (call == "crowd") Crowd(scope);
            for (int i = 0; call == "flood" && i < int.Parse(with); i++) hero.Set("noise", new string(i % 2 != 0 ? 'a' : 'b', 1000));
            Console.WriteLine(scope.Dropped + " " + scope.Problem);
        }
        hero.Dispose();
    }
}
