// A knight whose Animator does what Knight.controller says. Its script sets Speed to 0.5, and the controller's rule for Run needs more.
using System.Linq;
using Statescope;
using UnityEditor.Animations;
using UnityEngine;

class Knight : MonoBehaviour
{
    static AnimatorStateMachine Machine(string name, params string[] states) => new AnimatorStateMachine
    {
        name = name,
        states = states.Select(state => new ChildAnimatorState { state = new AnimatorState { name = state } }).ToArray(),
    };

    void Awake()
    {
        var body = Machine("Base Layer", "Idle", "Run");
        body.stateMachines = new[] { new ChildAnimatorStateMachine { stateMachine = Machine("Combat", "Slash") } };
        var layers = new[]
        {
            new AnimatorControllerLayer { name = "Base Layer", stateMachine = body },
            new AnimatorControllerLayer { name = "Face", stateMachine = Machine("Face", "Calm") },
        };
        var animator = gameObject.AddComponent<Animator>();
        var controller = new AnimatorController { name = "Knight", layers = layers };
        animator.runtimeAnimatorController = new AnimatorOverrideController { name = "Red knight", runtimeAnimatorController = controller };
        animator.parameters = new[]
        {
            new AnimatorControllerParameter { name = "Speed", type = AnimatorControllerParameterType.Float },
            new AnimatorControllerParameter { name = "Combo", type = AnimatorControllerParameterType.Int },
            new AnimatorControllerParameter { name = "Attack", type = AnimatorControllerParameterType.Trigger },
        };
        foreach (var parameter in animator.parameters) animator.Values[parameter.name] = 0;
        animator.Current = new[] { "Base Layer.Idle", "Face.Calm" };
        animator.Next = new string[2];
        animator.Evaluate = () =>
        {
            if (animator.Values["Attack"] != 0) animator.Next[0] = "Base Layer.Combat.Slash";
            animator.Values["Attack"] = 0;
        };
        gameObject.AddComponent<AnimatorTrace>();
    }

    void Update()
    {
        var animator = GetComponent<Animator>();
        transform.position.x = Time.frameCount;
        if (Time.frameCount == 10) animator.Values["Speed"] = 0.5f;
        if (Time.frameCount == 20) animator.Values["Attack"] = 1;
    }

    static void Main(string[] args) => Player.Play(30, () =>
    {
        UnityScope.Emitter = Emitter.ToFile(args[0]);
        new GameObject("knight").AddComponent<Knight>();
    });
}
