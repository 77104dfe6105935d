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
            if (call == "crowd") Crowd(scope);
            for (int i = 0; call == "flood" && i < int.Parse(with); i++) hero.Set("noise", new string(i % 2 != 0 ? 'a' : 'b', 1000));
            Console.WriteLine(scope.Dropped + " " + scope.Problem);
        }
        hero.Dispose();
    }
}
