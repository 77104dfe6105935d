// The parts of Unity that integrations/unity uses, and a player loop that calls scripts in Unity's order.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace UnityEngine
{
    public struct Vector2 { public float x, y; }

    public struct Vector3 { public float x, y, z; }

    public class Object
    {
        public virtual string name { get; set; }
        public static void DontDestroyOnLoad(Object target) { }
    }

    public class Transform { public Vector3 position, forward = new Vector3 { z = 1 }; }

    public class GameObject : Object
    {
        public readonly Transform transform = new Transform();

        public GameObject(string name) { this.name = name; }

        public T AddComponent<T>() where T : Component, new()
        {
            var component = new T { gameObject = this };
            Player.Components.Add(component);
            Player.Call(component, "Awake");
            return component;
        }
    }

    public class Component : Object
    {
        public GameObject gameObject;
        public override string name => gameObject.name;
        public Transform transform => gameObject.transform;
        public T GetComponent<T>() => Player.Components.Where(other => other.gameObject == gameObject).OfType<T>().First();
    }

    public class MonoBehaviour : Component { }

    public static class Time
    {
        public static int frameCount;
        public static double timeAsDouble => frameCount / 60.0;
        public static float time => (float)timeAsDouble;
    }

    public static class Debug
    {
        public static bool isDebugBuild = true;
        public static void LogWarning(object message) => Console.WriteLine(message);
    }

    public enum RuntimeInitializeLoadType { SubsystemRegistration }

    public class RuntimeInitializeOnLoadMethodAttribute : Attribute { public RuntimeInitializeOnLoadMethodAttribute(RuntimeInitializeLoadType when) { } }
    public class DefaultExecutionOrder : Attribute { public readonly int order; public DefaultExecutionOrder(int order) { this.order = order; } }
    public class AddComponentMenu : Attribute { public AddComponentMenu(string menu) { } }
    public class RequireComponent : Attribute { public RequireComponent(Type type) { } }
    public class SerializeField : Attribute { }
    public class HideInInspector : Attribute { }

    public class RuntimeAnimatorController : Object { }
    public class AnimatorOverrideController : RuntimeAnimatorController { public RuntimeAnimatorController runtimeAnimatorController; }
    public enum AnimatorControllerParameterType { Float, Int, Bool, Trigger }
    public struct AnimatorStateInfo { public int fullPathHash; }

    public class AnimatorControllerParameter
    {
        public string name;
        public AnimatorControllerParameterType type;
        public int nameHash => Animator.StringToHash(name);
    }

    public class Animator : Component
    {
        public bool isInitialized = true;
        public RuntimeAnimatorController runtimeAnimatorController;
        public AnimatorControllerParameter[] parameters;
        // By layer, as "Layer.Machine.State". A test moves these on in `Evaluate`.
        public string[] Current, Next;
        public Dictionary<string, float> Values = new Dictionary<string, float>();
        public Action Evaluate;

        public int layerCount => Current.Length;
        public static int StringToHash(string text) => text.GetHashCode();
        public string GetLayerName(int layer) => Current[layer].Split('.')[0];
        public bool IsInTransition(int layer) => Next[layer] != null;
        public AnimatorStateInfo GetCurrentAnimatorStateInfo(int layer) => new AnimatorStateInfo { fullPathHash = StringToHash(Current[layer]) };
        public AnimatorStateInfo GetNextAnimatorStateInfo(int layer) => new AnimatorStateInfo { fullPathHash = StringToHash(Next[layer]) };
        public float GetFloat(int hash) => Values.Single(value => StringToHash(value.Key) == hash).Value;
        public int GetInteger(int hash) => (int)GetFloat(hash);
        public bool GetBool(int hash) => GetFloat(hash) != 0;

        void Animate() => Evaluate();
    }

    public static class Player
    {
        const BindingFlags Any = BindingFlags.Static | BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;

        public static readonly List<Component> Components = new List<Component>();

        /// <summary>One play, without a domain reload.</summary>
        public static void Play(int frames, Action loadScene)
        {
            Time.frameCount = 0;
            var methods = typeof(Player).Assembly.GetTypes().SelectMany(type => type.GetMethods(Any));
            foreach (var method in methods.Where(method => method.IsDefined(typeof(RuntimeInitializeOnLoadMethodAttribute)))) method.Invoke(null, null);
            loadScene();
            while (Time.frameCount++ < frames) CallAll("FixedUpdate", "Update", "Animate", "LateUpdate");
            CallAll("OnDisable", "OnDestroy");
            Components.Clear();
        }

        public static void Call(Component component, string message) => component.GetType().GetMethod(message, Any)?.Invoke(component, null);

        static void CallAll(params string[] messages)
        {
            foreach (string message in messages)
                foreach (var component in Components.OrderBy(one => one.GetType().GetCustomAttribute<DefaultExecutionOrder>()?.order ?? 0))
                    Call(component, message);
        }
    }
}

namespace UnityEditor.Animations
{
    public class AnimatorController : UnityEngine.RuntimeAnimatorController { public AnimatorControllerLayer[] layers; }
    public class AnimatorControllerLayer { public string name; public int syncedLayerIndex = -1; public AnimatorStateMachine stateMachine; }
    public class AnimatorState : UnityEngine.Object { }
    public struct ChildAnimatorState { public AnimatorState state; }
    public struct ChildAnimatorStateMachine { public AnimatorStateMachine stateMachine; }

    public class AnimatorStateMachine : UnityEngine.Object
    {
        public ChildAnimatorState[] states = { };
        public ChildAnimatorStateMachine[] stateMachines = { };
    }
}
