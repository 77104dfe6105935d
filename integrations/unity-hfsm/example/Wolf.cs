// A UnityHFSM machine with a wrong guard, shown in Statescope. Add it to any object, and play for a second.
//
//     statescope why TRACE --frame 30 --state Bite
using UnityEngine;
using UnityHFSM;

namespace Statescope.Example
{
    public sealed class Wolf : MonoBehaviour
    {
        StateMachine fsm;
        Machine trace;
        float distance = 6, reach = 1.5f;

        // The bug: this should be <=.
        bool IsInReach() => distance < reach;

        void Awake()
        {
            var hunt = new StateMachine();
            hunt.AddState("Chase", onLogic: state => distance = System.Math.Max(reach, distance - 0.5f));
            hunt.AddState("Bite");
            hunt.AddTransition("Chase", "Bite", transition => IsInReach());
            hunt.AddTransition(new TransitionAfter("Bite", "Chase", 0.4f));

            fsm = new StateMachine();
            fsm.AddState("Sleep");
            fsm.AddState("Hunt", hunt);
            fsm.AddTriggerTransition("Noise", "Sleep", "Hunt");
            trace = fsm.Trace(name);
            fsm.Init();
        }

        void Update()
        {
            if (Time.frameCount == 10) fsm.Trigger("Noise");
            fsm.OnLogic();
        }

        void OnDestroy() => trace.Dispose();
    }
}
