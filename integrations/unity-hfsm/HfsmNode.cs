// The states of a traced UnityHFSM machine. MIT OR Apache-2.0.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;
using UnityHFSM;
using UnityHFSM.Inspection;

namespace Statescope
{
    /// <summary>A plain state or a parallel one, all of whose children are active.</summary>
    class HfsmNode
    {
        public readonly string Path;
        /// <summary>The transition that waits for the active child's exit time. A later one takes its place.</summary>
        public object Waiting;
        protected readonly List<HfsmNode> Children = new List<HfsmNode>();

        protected HfsmNode(string path) { Path = path; }

        public virtual bool IsEntered => true;
        public virtual HfsmNode ActiveChild => null;

        public bool IsWithin(HfsmNode other) =>
            this == other || other.Path == "" || Path.StartsWith(other.Path + "/", StringComparison.Ordinal);

        /// <summary>Adds the active leaves. It returns false while a machine among them is still to be entered.</summary>
        public virtual bool AddActive(List<string> paths)
        {
            if (Children.Count == 0) paths.Add(Path);
            foreach (var child in Children) if (!child.AddActive(paths)) return false;
            return true;
        }

        public virtual void AddStops(object trigger, List<TriggerStop> stops)
        {
            foreach (var child in Children) child.AddStops(trigger, stops);
        }

        public static HfsmNode Of(IVisitableState state, string path, HfsmTrace trace)
        {
            if (Members.IsA(state, typeof(DecoratedState<,>))) return Of(Members.Field<IVisitableState>(state, "state"), path, trace);
            if (path != "") trace.States.Add(path);
            var builder = new Builder { Node = new HfsmNode(path), Trace = trace };
            state.AcceptVisitor(builder);
            if (!Members.IsA(state, typeof(ParallelStates<,,>))) return builder.Node;

            trace.Parallel.Add(path);
            var branches = builder.Node.Children;
            bool areNameless = Members.Field<bool>(state, "areStatesNameless");
            foreach (IVisitableState branch in Members.Field<IEnumerable>(state, "states"))
                branches.Add(Of(branch, Join(path, areNameless ? branches.Count : Members.Field<object>(branch, "name")), trace));
            return builder.Node;
        }

        // The leading slash tells a state from a child of the same name.
        protected static string Join(string path, object name) => path + "/" + name.ToString().Replace('/', '|');

        sealed class Builder : IStateVisitor
        {
            public HfsmNode Node;
            public HfsmTrace Trace;

            public void VisitStateMachine<TOwnId, TStateId, TEvent>(StateMachine<TOwnId, TStateId, TEvent> fsm) =>
                Node = new HfsmMachineNode<TOwnId, TStateId, TEvent>(fsm, Node.Path, Trace);

            public void VisitRegularState<TStateId>(StateBase<TStateId> state) { }
        }
    }

    /// <summary>
    /// A state machine. UnityHFSM has no hook for a trigger or a condition's result. So this wraps each transition in the
    /// machine's private lists, and becomes the comparer of the table in which the machine first looks up a trigger.
    /// </summary>
    sealed class HfsmMachineNode<TOwnId, TStateId, TEvent> : HfsmNode, IEqualityComparer<TEvent>
    {
        readonly StateMachine<TOwnId, TStateId, TEvent> fsm;
        readonly HfsmTrace trace;
        readonly Dictionary<TStateId, HfsmNode> childrenByName = new Dictionary<TStateId, HfsmNode>();
        // Those from any state come first, as they are tried first.
        readonly List<TracedTransition<TStateId>> transitions = new List<TracedTransition<TStateId>>();
        readonly bool isBuilt;

        public HfsmMachineNode(StateMachine<TOwnId, TStateId, TEvent> fsm, string path, HfsmTrace trace) : base(path)
        {
            this.fsm = fsm;
            this.trace = trace;
            foreach (var state in fsm.GetAllStates()) childrenByName[state.name] = Of(state, Join(path, state.name), trace);
            if (childrenByName.Count > 0) trace.Initial.Add(Join(path, fsm.GetStartStateName()));

            var fromAny = Members.Field<Dictionary<TEvent, List<TransitionBase<TStateId>>>>(fsm, "triggerTransitionsFromAny");
            Wrap(Members.Field<List<TransitionBase<TStateId>>>(fsm, "transitionsFromAny"), fromAny, path);
            foreach (DictionaryEntry bundle in Members.Field<IDictionary>(fsm, "stateBundlesByName"))
            {
                var triggered = Members.Field<Dictionary<TEvent, List<TransitionBase<TStateId>>>>(bundle.Value, "triggerToTransitions");
                Wrap(Members.Field<List<TransitionBase<TStateId>>>(bundle.Value, "transitions"), triggered, Join(path, bundle.Key));
            }

            // A table with no capacity would not ask its comparer.
            var watched = new Dictionary<TEvent, List<TransitionBase<TStateId>>>(fromAny.Count + 1, this);
            foreach (var entry in fromAny) watched.Add(entry.Key, entry.Value);
            Members.Find(fsm, "triggerTransitionsFromAny").SetValue(fsm, watched);
            fsm.StateChanged += state => trace.OnStateChanged();
            isBuilt = true;
        }

        public override bool IsEntered => fsm.IsInitialized;

        public override HfsmNode ActiveChild
        {
            get
            {
                if (!IsEntered) return null;
                var name = fsm.ActiveStateName;
                if (!childrenByName.TryGetValue(name, out var child)) childrenByName[name] = child = Of(fsm.ActiveState, Join(Path, name), trace);
                return child;
            }
        }

        public override bool AddActive(List<string> paths) => IsEntered && ActiveChild.AddActive(paths);

        public override void AddStops(object trigger, List<TriggerStop> stops)
        {
            if (!IsEntered || !(trigger is TEvent)) return;
            stops.Add(new TriggerStop { Place = this, Trigger = trigger, Owner = this });
            foreach (var transition in transitions)
            {
                if (!trigger.Equals(transition.Trigger)) continue;
                bool isTried = transition.Source == Path
                    ? !EqualityComparer<TStateId>.Default.Equals(transition.to, fsm.ActiveStateName)
                    : transition.Source == ActiveChild.Path;
                if (transition.isExitTransition) isTried &= fsm.ParentFsm != null && fsm.ParentFsm.HasPendingTransition;
                if (isTried) stops.Add(new TriggerStop { Place = transition, Trigger = trigger, Owner = this });
            }
            ActiveChild.AddStops(trigger, stops);
        }

        bool IEqualityComparer<TEvent>.Equals(TEvent one, TEvent other) => EqualityComparer<TEvent>.Default.Equals(one, other);

        int IEqualityComparer<TEvent>.GetHashCode(TEvent trigger)
        {
            if (isBuilt && IsEntered) trace.OnTrigger(this, trigger);
            return EqualityComparer<TEvent>.Default.GetHashCode(trigger);
        }

        void Wrap(List<TransitionBase<TStateId>> polled, Dictionary<TEvent, List<TransitionBase<TStateId>>> triggered, string source)
        {
            if (polled != null) Wrap(polled, (object)null, source);
            if (triggered != null) foreach (var entry in triggered) Wrap(entry.Value, entry.Key, source);
        }

        void Wrap(List<TransitionBase<TStateId>> list, object trigger, string source)
        {
            for (int i = 0; i < list.Count; i++)
            {
                var inner = TracedTransition<TStateId>.Unwrap(list[i]);
                string target = inner.isExitTransition ? "" : Join(Path, inner.to);
                var traced = new TracedTransition<TStateId>(inner, trace, this, source, target, trigger);
                // Two rules that read alike would be shown as one.
                while (traced.Guard.Name != "" && transitions.Exists(other => other.Rule.Equals(traced.Rule))) traced.Guard.Name += "'";
                transitions.Add(traced);
                trace.Rules.Add(traced.Rule);
                list[i] = traced;
            }
        }
    }

    /// <summary>Reaches the members that UnityHFSM does not make public.</summary>
    static class Members
    {
        public static T Field<T>(object owner, string name) => (T)Find(owner, name).GetValue(owner);

        public static FieldInfo Find(object owner, string name)
        {
            const BindingFlags own = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;
            FieldInfo found = null;
            // The library's own field, even if a subclass has one of that name.
            for (var type = owner.GetType(); type != null; type = type.BaseType) found = type.GetField(name, own) ?? found;
            if (found == null) throw new NotSupportedException($"statescope: {owner.GetType().Name} has no `{name}`; this adapter is for UnityHFSM 2.3");
            return found;
        }

        public static bool IsA(object value, Type generic)
        {
            for (var type = value.GetType(); type != null; type = type.BaseType)
                if (type.IsGenericType && type.GetGenericTypeDefinition() == generic) return true;
            return false;
        }
    }
}
