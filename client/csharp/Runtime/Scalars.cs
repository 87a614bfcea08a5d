// The field types that C# has no type for.
#nullable enable
using System;
using System.Globalization;
using System.Numerics;

namespace Lockstep
{
    /// <summary>An entity's id, which is never reused within a match.</summary>
    public readonly struct Entity : IEquatable<Entity>
    {
        public readonly ulong Id;

        public Entity(ulong id) => Id = id;

        public static Entity None => default;

        public bool Equals(Entity other) => Id == other.Id;
        public override bool Equals(object? other) => other is Entity entity && Equals(entity);
        public override int GetHashCode() => Id.GetHashCode();
        public override string ToString() => $"Entity({(uint)Id}, {Id >> 32})";
        public static bool operator ==(Entity a, Entity b) => a.Id == b.Id;
        public static bool operator !=(Entity a, Entity b) => a.Id != b.Id;
    }

    /// <summary>A Q16.16 number. It has no arithmetic of its own, since the rules stay in C.</summary>
    public readonly struct Fixed
    {
        const double One = 65536;

        public readonly int Raw;

        Fixed(int raw) => Raw = raw;

        public static Fixed FromRaw(int raw) => new(raw);
        public static implicit operator double(Fixed value) => value.Raw / One;

        /// <summary>Rounds, and throws <see cref="OverflowException"/> for what does not fit.</summary>
        public static explicit operator Fixed(double value) => double.IsNaN(value)
            ? throw new OverflowException("NaN is no fixed-point number")
            : new(checked((int)Math.Round(value * One, MidpointRounding.AwayFromZero)));

        public override string ToString() => ((double)this).ToString(CultureInfo.InvariantCulture);
    }

    /// <summary>A <c>vec2</c> field.</summary>
    public struct Vec2
    {
        public Fixed X, Y;

        public Vec2(double x, double y) => (X, Y) = ((Fixed)x, (Fixed)y);

        public static implicit operator Vector2(Vec2 value) => new((float)value.X, (float)value.Y);
        public override string ToString() => $"({X}, {Y})";
    }
}
