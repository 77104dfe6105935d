// Shows an Animator in Statescope: add this component beside it. It needs UnityScope.cs. MIT OR Apache-2.0.
//
//     statescope listen --chart Assets/Hero.controller
using System.Collections.Generic;
using UnityEngine;

namespace Statescope
{
    /// <summary>
    /// Reports the state of each layer, and the parameters as variables. It runs after the other scripts,
    /// so that it sees a trigger that they have set before the Animator resets it.
    /// </summary>
    [DefaultExecutionOrder(32000), RequireComponent(typeof(Animator))]
    public sealed class AnimatorTrace : MonoBehaviour
    {
        // A running Animator has only hashes of its states' names, so the editor stores the paths here for builds.
        [SerializeField, HideInInspector] List<string> statePaths = new List<string>();

        readonly Dictionary<int, string> pathsByHash = new Dictionary<int, string>();
        readonly List<string> active = new List<string>();
        Animator animator;
        RuntimeAnimatorController controller;
        AnimatorControllerParameter[] parameters;
        int[] parameterHashes;
        Machine trace;

        void Awake() => animator = GetComponent<Animator>();

        void FixedUpdate() => Report(withParameters: true);

        void Update() => Report(withParameters: true);

        void LateUpdate() => Report(withParameters: false);

        void OnDisable()
        {
            trace?.Dispose();
            trace = null;
        }

        void Report(bool withParameters)
        {
            if (!animator.isInitialized || animator.runtimeAnimatorController == null) return;
            if (trace == null || controller != animator.runtimeAnimatorController) Attach();

            // A change of state follows from the parameters as they were at the last call, so it is written first.
            active.Clear();
            for (int layer = 0; layer < animator.layerCount; layer++)
            {
                // A transition has been taken once its cross-fade begins.
                var state = animator.IsInTransition(layer) ? animator.GetNextAnimatorStateInfo(layer) : animator.GetCurrentAnimatorStateInfo(layer);
                if (state.fullPathHash != 0) active.Add(PathOf(state.fullPathHash, layer));
            }
            trace.Active(active);
            trace.Position(transform.position);
            trace.Facing(transform.forward);
            for (int i = 0; withParameters && i < parameters.Length; i++) trace.Set(parameters[i].name, Read(parameters[i].type, parameterHashes[i]));
        }

        void Attach()
        {
            controller = animator.runtimeAnimatorController;
            parameters = animator.parameters;
            parameterHashes = System.Array.ConvertAll(parameters, parameter => parameter.nameHash);
#if UNITY_EDITOR
            OnValidate();
#endif
            pathsByHash.Clear();
            foreach (string path in statePaths) pathsByHash[Animator.StringToHash(path.Replace('/', '.'))] = path;
            trace?.Dispose();
            trace = UnityScope.Emitter.Machine(name, chart: WithoutOverrides(controller).name);
        }

        string PathOf(int hash, int layer)
        {
            if (!pathsByHash.TryGetValue(hash, out string path)) pathsByHash[hash] = path = animator.GetLayerName(layer) + "/state " + hash;
            return path;
        }

        Value Read(AnimatorControllerParameterType type, int hash)
        {
            if (type == AnimatorControllerParameterType.Float) return animator.GetFloat(hash);
            if (type == AnimatorControllerParameterType.Int) return animator.GetInteger(hash);
            return animator.GetBool(hash);
        }

        static RuntimeAnimatorController WithoutOverrides(RuntimeAnimatorController asset)
        {
            var overrides = asset as AnimatorOverrideController;
            return overrides != null && overrides.runtimeAnimatorController != null ? WithoutOverrides(overrides.runtimeAnimatorController) : asset;
        }

#if UNITY_EDITOR
        void OnValidate()
        {
            var asset = WithoutOverrides(GetComponent<Animator>().runtimeAnimatorController) as UnityEditor.Animations.AnimatorController;
            if (asset == null) return;
            statePaths.Clear();
            var layers = asset.layers;
            foreach (var layer in layers)
            {
                // A synced layer has the states of another.
                AddPaths(layer.name, layer.syncedLayerIndex < 0 ? layer.stateMachine : layers[layer.syncedLayerIndex].stateMachine);
            }
        }

        void AddPaths(string path, UnityEditor.Animations.AnimatorStateMachine machine)
        {
            foreach (var child in machine.states) statePaths.Add(path + "/" + child.state.name);
            foreach (var child in machine.stateMachines) AddPaths(path + "/" + child.stateMachine.name, child.stateMachine);
        }
#endif
    }
}
