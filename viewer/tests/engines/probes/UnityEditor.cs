// The parts of Unity that the manual's sample uses, and an editor that plays it twice without reloading the domain.
using System;
using System.Linq;
using System.Reflection;

namespace UnityEngine
{
    public class MonoBehaviour { public string name = "guard"; }

    public struct Vector2 { public float x, y; }

    public struct Vector3 { public float x, y, z; }

    public static class Time { public static int frameCount; public static double timeAsDouble; }

    public static class Debug { public static void LogWarning(object message) => Console.WriteLine(message); }

    public static class Application
    {
        public static event Action quitting;
        internal static void Quit() => quitting?.Invoke();
    }

    public enum RuntimeInitializeLoadType { SubsystemRegistration }

    public class RuntimeInitializeOnLoadMethodAttribute : Attribute
    {
        public RuntimeInitializeOnLoadMethodAttribute(RuntimeInitializeLoadType when) { }
    }
}

static class Editor
{
    public static string TracePath;

    // Each argument is the trace of one play.
    static void Main(string[] args)
    {
        const BindingFlags any = BindingFlags.Static | BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;
        var initializers = typeof(Editor).Assembly.GetTypes().SelectMany(type => type.GetMethods(any))
            .Where(method => method.IsDefined(typeof(UnityEngine.RuntimeInitializeOnLoadMethodAttribute)));
        foreach (string path in args)
        {
            TracePath = path;
            foreach (var method in initializers) method.Invoke(null, null);
            var guard = new Guard();
            Action<string> call = message => typeof(Guard).GetMethod(message, any).Invoke(guard, null);
            call("Awake");
            for (int frame = 1; frame <= 3; frame++)
            {
                UnityEngine.Time.frameCount = frame;
                UnityEngine.Time.timeAsDouble = frame / 60.0;
                call("Update");
            }
            UnityEngine.Application.Quit();
            call("OnDestroy");
        }
    }
}
