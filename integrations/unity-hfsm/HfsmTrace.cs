// Shows a UnityHFSM 2.3 machine in Statescope. It needs the other files of this folder, UnityScope.cs and
// Statescope.cs. MIT OR Apache-2.0.
//
//     fsm.Trace(name);   // once all its states and transitions have been added
using System.Collections.Generic;
using UnityHFSM;

namespace Statescope
{
    public static class HfsmExtensions
    {
        /// <summary>
        /// Reports the machine's states, transitions, triggers and conditions from now on.
        /// Machines that name the same chart share it. The result takes variables, a position and shapes.
        /// </summary>
        public static Machine Trace<TOwnId, TStateId, TEvent>(this StateMachine<TOwnId, TStateId, TEvent> fsm, string name, string chart = null)
        {
            var scope = UnityScope.Emitter;
            var trace = scope.Machine(name, chart ?? name);
            if (scope.IsOff) return trace;
            var hfsm = new HfsmTrace(trace);
            hfsm.Root = HfsmNode.Of(fsm, "", hfsm);
            scope.Chart(chart ?? name, hfsm.States, hfsm.Rules, hfsm.Parallel, hfsm.Initial);
            hfsm.ReportActive();
            return trace;
        }
    }

    /// <summary>What the nodes and transitions of one traced machine share.</summary>
    sealed class HfsmTrace
    {
        public readonly Machine Machine;
        public readonly List<string> States = new List<string>(), Parallel = new List<string>(), Initial = new List<string>();
        public readonly List<Rule> Rules = new List<Rule>();
        public HfsmNode Root;

        // UnityHFSM does not say when it is done with a trigger. So this lists the nodes and transitions that the
        // trigger has yet to reach, in order, and its event ends when none is left.
        readonly List<TriggerStop> stops = new List<TriggerStop>();
        readonly List<string> active = new List<string>();
        bool inEvent, isConsumed;
        string lastVisited;

        public HfsmTrace(Machine machine) { Machine = machine; }

        /// <summary>The machine at <c>node</c> is about to try its transitions for a trigger.</summary>
        public void OnTrigger(HfsmNode node, object trigger)
        {
            if (!Reach(node, trigger))
            {
                BeginStep();
                Machine.BeginEvent(trigger.ToString());
                inEvent = true;
                node.AddStops(trigger, stops);
                Reach(node, trigger);
            }
            Visit(node.Path);
            EndEventIfDone(node);
        }

        /// <summary>A transition's condition is about to be asked.</summary>
        public void BeforeCondition(object transition, object trigger, string source)
        {
            if (trigger != null && Reach(transition, trigger)) Visit(source);
            else BeginStep();
        }

        public void AfterCondition(HfsmNode owner, bool holds, bool changesState)
        {
            if (!inEvent) return;
            isConsumed |= holds;
            if (holds) stops.RemoveAll(stop => stop.Owner.IsWithin(owner));
            // The paths are reported after that change, together with those of parallel branches that took the trigger.
            if (changesState && stops.Count == 0) EndEvent();
            else EndEventIfDone(owner);
        }

        public void OnStateChanged()
        {
            // The other branches of a parallel state may still get the trigger, and then the event comes first.
            stops.RemoveAll(stop => !stop.Owner.IsEntered);
            if (stops.Count == 0) BeginStep();
        }

        public void ReportActive()
        {
            active.Clear();
            if (Root.AddActive(active)) Machine.Active(active);
        }

        void BeginStep()
        {
            EndEvent();
            ReportActive();
        }

        bool Reach(object place, object trigger)
        {
            int index = 0;
            while (index < stops.Count && !(stops[index].Place == place && stops[index].Trigger.Equals(trigger))) index++;
            if (index == stops.Count) return false;
            stops.RemoveRange(0, index + 1);
            return true;
        }

        void Visit(string path)
        {
            if (path != lastVisited) Machine.Visit(path == "" ? "/" : path);
            lastVisited = path;
        }

        void EndEventIfDone(HfsmNode owner)
        {
            if (stops.Count > 0) return;
            // The active state was asked too, even if it has no transition for the trigger.
            if (!isConsumed && owner.ActiveChild != null) Visit(owner.ActiveChild.Path);
            BeginStep();
        }

        void EndEvent()
        {
            if (inEvent) Machine.EndEvent(isConsumed ? Outcome.Consumed : Outcome.Ignored);
            inEvent = isConsumed = false;
            lastVisited = null;
            stops.Clear();
        }
    }

    /// <summary>A machine's node, or one of its transitions, that a trigger will reach unless it is taken before.</summary>
    struct TriggerStop
    {
        public object Place, Trigger;
        public HfsmNode Owner;
    }
}
