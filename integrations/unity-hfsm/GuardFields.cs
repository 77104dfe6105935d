// Finds the fields that a condition's code names, so that its result can be shown with their values. MIT OR Apache-2.0.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;

namespace Statescope
{
    /// <summary>A condition's name and fields. Reading them runs none of the game's code.</summary>
    sealed class GuardFields
    {
        const int MostFields = 8, DeepestCall = 3;

        static readonly Dictionary<short, OpCode> Codes =
            typeof(OpCodes).GetFields().Select(field => (OpCode)field.GetValue(null)).ToDictionary(code => code.Value);

        /// <summary>Empty if there is no condition.</summary>
        public string Name = "";

        readonly object target;
        // Each leads from the target through its fields to a plain value, as `stats.hp` does.
        readonly List<FieldInfo[]> chains = new List<FieldInfo[]>();
        readonly List<string> labels = new List<string>();
        Reading[] readings;

        public GuardFields(Delegate condition)
        {
            if (condition == null) return;
            target = condition.Target;
            Name = IsGenerated(condition.Method.Name) ? "condition" : condition.Method.Name;
#if !ENABLE_IL2CPP // It keeps no method bodies.
            Scan(condition.Method, new FieldInfo[0], 0);
#endif
        }

        /// <summary>The next call reuses the array.</summary>
        public Reading[] Read()
        {
            readings = readings ?? new Reading[chains.Count];
            for (int i = 0; i < readings.Length; i++)
            {
                object value = target;
                foreach (var field in chains[i]) value = value == null ? null : field.GetValue(value);
                readings[i] = new Reading(labels[i], ToValue(value));
            }
            return readings;
        }

        /// <summary>Follows each run of instructions that starts at <c>this</c>, which is <c>self</c> away from the target.</summary>
        void Scan(MethodBase method, FieldInfo[] self, int depth)
        {
            byte[] body = method.GetMethodBody()?.GetILAsByteArray() ?? new byte[0];
            FieldInfo[] chain = null;
            string onlyCall = null;
            bool doesMore = false;
            for (int next = 0; next < body.Length;)
            {
                var code = Codes[body[next] == 0xfe ? unchecked((short)(0xfe00 | body[next + 1])) : body[next]];
                int operand = next + code.Size;
                next = operand + OperandSize(code.OperandType, body, operand);
                if (code == OpCodes.Ldarg_0 && !method.IsStatic) chain = self;
                else if (chain != null && (code == OpCodes.Ldfld || code == OpCodes.Ldflda))
                {
                    chain = chain.Concat(new[] { (FieldInfo)Resolve(method, body, operand) }).ToArray();
                    Add(chain);
                }
                else if (chain != null && (code == OpCodes.Call || code == OpCodes.Callvirt))
                {
                    var called = (MethodBase)Resolve(method, body, operand);
                    bool isKnown = !called.IsStatic && !called.IsVirtual && called.GetParameters().Length == 0;
                    // The inside of a library's type, such as a list, would say nothing to the game's author.
                    if (isKnown && depth < DeepestCall && called.Module == method.Module) Scan(called, chain, depth + 1);
                    doesMore |= onlyCall != null || !isKnown;
                    onlyCall = called.IsSpecialName ? called.Name.Substring("get_".Length) : called.Name;
                    chain = null;
                }
                else
                {
                    doesMore |= code != OpCodes.Ret && code != OpCodes.Nop;
                    chain = null;
                }
            }
            // `t => CanSee()` goes by the name of its method.
            if (depth == 0 && onlyCall != null && !doesMore && IsGenerated(method.Name) && !IsGenerated(onlyCall)) Name = onlyCall;
        }

        void Add(FieldInfo[] chain)
        {
            var type = chain[chain.Length - 1].FieldType;
            if (!(type.IsPrimitive || type.IsEnum || type == typeof(string)) || chains.Count == MostFields) return;
            // A property's field is `<Name>k__BackingField`, and a closure's own links have a `$` or a `<>`.
            var names = chain.Select(field => field.Name.Contains("$") ? "" : field.Name.TrimStart('<').Split('>')[0]);
            string label = string.Join(".", names.Where(name => name != ""));
            if (label == "" || labels.Contains(label)) return;
            chains.Add(chain);
            labels.Add(label);
        }

        static bool IsGenerated(string name) => name.StartsWith("<", StringComparison.Ordinal);

        static MemberInfo Resolve(MethodBase method, byte[] body, int operand) => method.Module.ResolveMember(
            BitConverter.ToInt32(body, operand), method.DeclaringType?.GetGenericArguments(), method.IsGenericMethod ? method.GetGenericArguments() : null);

        static int OperandSize(OperandType type, byte[] body, int operand)
        {
            switch (type)
            {
                case OperandType.InlineNone: return 0;
                case OperandType.ShortInlineBrTarget: case OperandType.ShortInlineI: case OperandType.ShortInlineVar: return 1;
                case OperandType.InlineVar: return 2;
                case OperandType.InlineI8: case OperandType.InlineR: return 8;
                case OperandType.InlineSwitch: return 4 + 4 * BitConverter.ToInt32(body, operand);
                default: return 4;
            }
        }

        static Value ToValue(object value)
        {
            if (value is bool flag) return flag;
            if (value is float single) return single;
            if (value is double real) return real;
            if (value is ulong large) return large;
            if (value is IConvertible whole && !(value is Enum || value is string || value is char)) return whole.ToInt64(null);
            return value?.ToString() ?? "null";
        }
    }
}
