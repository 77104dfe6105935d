// Writes a refused candidate for each of several conditions, with the name and values that GuardFields finds.
using System;
using System.Collections.Generic;
using Statescope;

class GuardFieldsProbe
{
    enum Mood { Calm }
    struct Stats { public int hp; }

    float distance = 2.5f;
    Stats stats = new Stats { hp = 7 };
    GuardFieldsProbe leader = null;
    readonly List<int> items = new List<int>();
    Mood mood = Mood.Calm;

    bool IsAlert { get; set; }
    bool Trap => throw new Exception("the game's code was run");

    bool CanSee() => distance < 2 && IsAlert;

    IEnumerable<Func<bool>> Conditions(long range)
    {
        yield return CanSee;
        yield return () => CanSee();
        yield return () => !CanSee();
        yield return () => stats.hp > range && mood == Mood.Calm;
        yield return () => leader.distance > 1 && Trap && items.Count > 0;
    }

    static void Main(string[] args)
    {
        using (var scope = Emitter.ToFile(args[0]))
        {
            var trace = scope.Machine("probe");
            foreach (var condition in new GuardFieldsProbe().Conditions(9))
            {
                var guard = new GuardFields(condition);
                trace.Refused(new Rule("A", "B", guard.Name), guard.Read());
            }
        }
    }
}
