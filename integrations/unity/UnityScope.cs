// The emitter that all of a Unity game's machines share. It needs Statescope.cs, and Unity 2020.2. MIT OR Apache-2.0.
using UnityEngine;

namespace Statescope
{
    /// <summary>Makes an emitter for each play, and tells it Unity's frames before any other script runs.</summary>
    [DefaultExecutionOrder(-32000), AddComponentMenu("")]
    public sealed class UnityScope : MonoBehaviour
    {
        static Emitter emitter;
        static bool hasClock;

        /// <summary>
        /// It sends to <c>statescope listen</c> in the editor and in development builds, and does nothing in others.
        /// To write elsewhere, set it before the first machine is traced.
        /// </summary>
        public static Emitter Emitter
        {
            get
            {
                if (emitter == null) emitter = Debug.isDebugBuild ? Emitter.Connect() : Emitter.Off();
                if (!hasClock) DontDestroyOnLoad(new GameObject("Statescope").AddComponent<UnityScope>().gameObject);
                hasClock = true;
                BeginFrame();
                return emitter;
            }
            set
            {
                if (emitter != value) emitter?.Dispose();
                emitter = value;
            }
        }

        // Unity calls this at the start of every play, with or without a domain reload.
        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.SubsystemRegistration)]
        static void BeginPlay()
        {
            Emitter = null;
            hasClock = false;
        }

        static void BeginFrame() => emitter?.Frame(Time.frameCount, Time.timeAsDouble);

        void FixedUpdate() => BeginFrame();

        void Update() => BeginFrame();

        void OnDestroy() => emitter?.Dispose();
    }
}
