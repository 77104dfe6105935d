// Stands in for a UnityHFSM transition, and reports what its condition answers. MIT OR Apache-2.0.
using System;
using UnityHFSM;

namespace Statescope
{
    sealed class TracedTransition<TStateId> : TransitionBase<TStateId>
    {
        public readonly string Source;
        /// <summary>Null if the transition is polled.</summary>
        public readonly object Trigger;
        public readonly GuardFields Guard;

        readonly TransitionBase<TStateId> inner;
        readonly TransitionAfter<TStateId> timed;
        readonly HfsmTrace trace;
        readonly HfsmNode owner;
        readonly string target, eventName;

        public TracedTransition(TransitionBase<TStateId> inner, HfsmTrace trace, HfsmNode owner, string source, string target, object trigger)
            : base(inner.from, inner.to, inner.forceInstantly)
        {
            this.inner = inner;
            this.trace = trace;
            this.owner = owner;
            this.target = target;
            Source = source;
            Trigger = trigger;
            eventName = trigger?.ToString() ?? "";
            fsm = inner.fsm;
            isExitTransition = inner.isExitTransition;
            timed = trigger == null ? inner as TransitionAfter<TStateId> : null;
            Guard = GuardOf(inner, timed);
        }

        public Rule Rule => new Rule(Source == "" ? "/" : Source, target, Guard.Name, eventName, timed?.delay ?? 0);

        /// <summary>A machine that is traced again reports only to its new trace.</summary>
        public static TransitionBase<TStateId> Unwrap(TransitionBase<TStateId> transition) =>
            (transition as TracedTransition<TStateId>)?.inner ?? transition;

        public override void Init() => inner.Init();

        public override void OnEnter()
        {
            StopWaiting();
            inner.OnEnter();
        }

        public override void BeforeTransition()
        {
            StopWaiting();
            inner.BeforeTransition();
        }

        public override void AfterTransition() => inner.AfterTransition();

        public override bool ShouldTransition()
        {
            trace.BeforeCondition(this, Trigger, Source);
            var readings = Guard.Read();
            bool holds = inner.ShouldTransition();
            forceInstantly = inner.forceInstantly;
            bool isImmediate = !isExitTransition && (forceInstantly || !fsm.ActiveState.needsExitTime);
            Report(holds, isImmediate, readings);
            trace.AfterCondition(owner, holds, changesState: holds && isImmediate);
            return holds;
        }

        void Report(bool holds, bool isImmediate, Reading[] readings)
        {
            if (!fsm.HasPendingTransition) owner.Waiting = null;
            // A transition that waits is polled again in every frame, and stays pending whatever its condition says.
            if (owner.Waiting == this && Trigger == null && !(holds && isImmediate)) return;
            if (!holds)
            {
                bool isDue = timed == null || timed.timer.Elapsed >= timed.delay;
                if (isDue) trace.Machine.Refused(Rule, readings);
                return;
            }
            owner.Waiting = isImmediate || isExitTransition ? null : this;
            if (owner.Waiting == this) trace.Machine.Waits(Rule, "its exit time", readings);
            else trace.Machine.Won(Rule, readings);
        }

        void StopWaiting()
        {
            if (owner.Waiting == this) owner.Waiting = null;
        }

        static GuardFields GuardOf(TransitionBase<TStateId> transition, TransitionAfter<TStateId> timed)
        {
            if (transition is DecoratedTransition<TStateId> decorated) return GuardOf(decorated.transition, null);
            if (transition is ReverseTransition<TStateId> reverse)
            {
                var guard = GuardOf(reverse.wrappedTransition, null);
                guard.Name = guard.Name == "" ? "never" : "not " + guard.Name;
                return guard;
            }
            var method = transition.GetType().GetMethod(nameof(ShouldTransition), Type.EmptyTypes);
            if (method.DeclaringType == typeof(TransitionBase<TStateId>)) return new GuardFields(null);
            if (method.DeclaringType == typeof(Transition<TStateId>) || (timed != null && method.DeclaringType == typeof(TransitionAfter<TStateId>)))
                return new GuardFields(Members.Field<Delegate>(transition, "condition"));
            return new GuardFields((Func<bool>)transition.ShouldTransition) { Name = transition.GetType().Name.Split('`')[0] };
        }
    }
}
