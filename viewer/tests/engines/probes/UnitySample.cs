// Plays the manual's Guard once for each argument, which is the trace of that play.
using Statescope;
using UnityEngine;

static class UnitySample
{
    static void Main(string[] args)
    {
        foreach (string path in args)
        {
            Player.Play(3, () =>
            {
                UnityScope.Emitter = Emitter.ToFile(path);
                new GameObject("guard").AddComponent<Guard>();
            });
        }
    }
}
