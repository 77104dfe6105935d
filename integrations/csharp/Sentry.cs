// A hand-written hierarchical machine of state objects, shown in Statescope.
// The lines that use `scope` and `trace` are all that was added for that.
//
//     mcs Sentry.cs Statescope.cs
//     mono Sentry.exe [PORT | FILE.jsonl]

using System;
using System.Collections.Generic;
using Statescope;

sealed class State
{
    public readonly string Name, Path;
    public readonly State Parent;
    public readonly Dictionary<string, Func<bool>> On = new Dictionary<string, Func<bool>>();

    public State(string name, State parent = null)
    {
        Name = name;
        Parent = parent;
        Path = parent == null ? name : parent.Path + "/" + name;
    }
}

sealed class Sentry
{
    static readonly Rule Spots = new Rule("Calm", "Combat/Chase", "CanSee", on: "Noise");
    static readonly Rule Strikes = new Rule("Combat/Chase", "Combat/Attack", "InReach");
    static readonly Rule Flees = new Rule("Combat", "Flee", "IsHurt");

    readonly Machine trace;
    readonly State patrol, nap, chase, attack, flee;
    State leaf;
    float distance;
    int hp = 10;

    public static void Declare(Emitter scope) =>
        scope.Chart("sentry", new[] { "Calm/Patrol", "Calm/Nap", "Combat/Chase", "Combat/Attack", "Flee" }, new[] { Spots, Strikes, Flees });

    public Sentry(Emitter scope, string name, float distance)
    {
        trace = scope.Machine(name, chart: "sentry");
        this.distance = distance;

        State calm = new State("Calm"), combat = new State("Combat");
        patrol = new State("Patrol", calm);
        nap = new State("Nap", calm);
        chase = new State("Chase", combat);
        attack = new State("Attack", combat);
        flee = new State("Flee");

        patrol.On["Dusk"] = () => Go(nap);
        calm.On["Noise"] = LookUp;
        combat.On["Arrow"] = () => { hp -= 8; return true; };
        Go(patrol);
    }

    public void Send(string message)
    {
        trace.BeginEvent(message);
        State state = leaf;
        for (; state != null; state = state.Parent)
        {
            trace.Visit(state.Name);
            if (state.On.TryGetValue(message, out var handler) && handler()) break;
        }
        trace.EndEvent(state != null ? Outcome.Consumed : Outcome.Ignored);
    }

    public void Update()
    {
        if (leaf == chase) distance -= 0.25f;
        trace.Set("distance", distance);
        trace.Set("hp", hp);

        bool inReach = leaf == chase && distance <= 1.5f;
        if ((leaf == chase || leaf == attack) && hp < 5)
        {
            trace.Won(Flees, new Reading("hp", hp, "<", 5));
            if (inReach) trace.Lost(Strikes, "a parent outranks its child");
            Go(flee);
        }
        else if (inReach)
        {
            trace.Won(Strikes, new Reading("distance", distance, "<=", 1.5f));
            Go(attack);
        }
    }

    bool LookUp()
    {
        var near = new Reading("distance", distance, "<", 10);
        if (distance >= 10)
        {
            trace.Refused(Spots, near);
            return false;
        }
        trace.Won(Spots, near);
        return Go(chase);
    }

    bool Go(State target)
    {
        leaf = target;
        trace.Active(target.Path);
        return true;
    }

    static void Main(string[] args)
    {
        string to = args.Length > 0 ? args[0] : "8080";
        using (var scope = int.TryParse(to, out int port) ? Emitter.Connect(port: port) : Emitter.ToFile(to))
        {
            Declare(scope);
            Sentry[] sentries = { new Sentry(scope, "gate", 6.5f), new Sentry(scope, "yard", 9), new Sentry(scope, "tower", 12.5f) };
            for (int frame = 1; frame <= 90; frame++)
            {
                scope.Frame(frame, frame / 60.0);
                foreach (var sentry in sentries)
                {
                    if (frame == 10) sentry.Send("Dusk");
                    if (frame == 30) sentry.Send("Noise"); // the tower is too far away
                    if (frame == 59) sentry.Send("Arrow"); // the yard flees just as it gets within reach
                    sentry.Update();
                }
            }
        }
    }
}
