#nullable enable
using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Lockstep
{
    /// <summary>
    /// One value of a game's type, whose fields are read and set by their paths, such as <c>"at.x"</c>.
    /// An index picks an element of an array or a list. Setting the element after a list's last adds it.
    /// </summary>
    public sealed unsafe class Value
    {
        // Null for a data type. That holds pointers into the client, so it is read where it lies.
        readonly byte[]? own;

        internal Value(GameType type)
        {
            Type = type;
            if (type.Role == Role.Data)
                return;
            own = new byte[type.Size];
            Reset();
        }

        Value(Value other) => (Type, own) = (other.Type, (byte[]?)other.own?.Clone());

        public GameType Type { get; }

        ClientHandle Client => Type.Schema.Client.Live;

        Span<byte> Writable => own ?? throw new InvalidOperationException($"the data `{Type.Name}` cannot change");

        internal Span<byte> Bytes
        {
            get
            {
                if (own != null)
                    return own;
                byte* data = Native.ls_client_data(Client, Type.Pointer);
                return data != null
                    ? new Span<byte>(data, Type.Size)
                    : throw new InvalidOperationException($"the data `{Type.Name}` has not arrived");
            }
        }

        public Value Clone() => new(this);

        /// <summary>Gives every field its default, which empties the lists.</summary>
        public Value Reset()
        {
            fixed (byte* data = Writable)
                Native.ls_client_default_value(Client, Type.Pointer, data);
            return this;
        }

        /// <summary>Whether this is a <typeparamref name="T"/> of the client's bindings.</summary>
        public bool Is<T>(out T value) where T : unmanaged
        {
            bool same = Type.Schema.TypeOf<T>() == Type;
            value = same && Type.Size > 0 ? MemoryMarshal.Read<T>(Bytes) : default;
            return same;
        }

        /// <summary>The elements of a field, or the bytes of a text.</summary>
        public int Length(string path) => Length(Type.Field(path));

        /// <summary>Fixed point counts in units, and a bool is 0 or 1. Integers are exact up to 2^53.</summary>
        public double GetNumber(string path, int index = 0) => Number(Type.Field(path), index);

        public Entity GetEntity(string path, int index = 0)
        {
            Field field = Type.Field(path);
            Expect(field, field.Kind == FieldKind.Entity, "an entity");
            var entity = new Entity(MemoryMarshal.Read<ulong>(Element(field, index)));
            GC.KeepAlive(this);
            return entity;
        }

        public string GetText(string path)
        {
            string text = Inline.ReadText(Text(Type.Field(path), Bytes));
            GC.KeepAlive(this);
            return text;
        }

        /// <summary>A copy of one struct in an array, a list or a span of them.</summary>
        public Value GetItem(string path, int index)
        {
            Field field = Type.Field(path);
            Expect(field, field.Kind == FieldKind.Struct, "an array of structs");
            Value item = Type.Schema.NewValue(field.Nested!);
            Element(field, index).CopyTo(item.Bytes);
            GC.KeepAlive(this);
            return item;
        }

        /// <summary>Rounds the number, and clamps it to the field's range.</summary>
        public Value Set(string path, double number, int index = 0)
        {
            Field field = Numeric(Type.Field(path));
            CheckPlace(field, index);
            fixed (byte* data = Writable)
                Native.ls_field_set_number(field.Native, data, index, number);
            return this;
        }

        public Value Set(string path, bool on, int index = 0) => Set(path, on ? 1 : 0, index);

        public Value Set(string path, Entity entity, int index = 0)
        {
            Field field = Type.Field(path);
            Expect(field, field.Kind == FieldKind.Entity, "an entity");
            MemoryMarshal.Write(Place(field, index), ref entity);
            return this;
        }

        /// <summary>Sets a text, or an enum by the name of its value.</summary>
        public Value Set(string path, string text, int index = 0)
        {
            Field field = Type.Field(path);
            for (int number = 0; number < field.Names.Count; number++)
                if (field.Names[number] == text)
                    return Set(path, number, index);
            if (field.Names.Count > 0)
                throw new ArgumentException($"`{field}` has no value `{text}`; it has {string.Join(", ", field.Names)}");
            Inline.WriteText(Text(field, Writable), text);
            return this;
        }

        /// <summary>Sets one struct in an array or a list of them.</summary>
        public Value Set(string path, Value item, int index)
        {
            Field field = Type.Field(path);
            GameType type = (item ?? throw new ArgumentNullException(nameof(item))).Type;
            Expect(field, type.Schema == Type.Schema && type.Name == field.Nested, "an array of the item's type");
            item.Bytes.CopyTo(Place(field, index));
            return this;
        }

        public string ToJson()
        {
            NativeBuffer json = default;
            fixed (byte* data = Bytes)
                Native.ls_client_write_value_json(Client, new NativeValue { Type = Type.Pointer, Data = data }, ref json);
            using (json)
                return Encoding.UTF8.GetString(json.Bytes);
        }

        internal double Number(Field field, int index)
        {
            CheckIndex(Numeric(field), index, Length(field));
            double number;
            fixed (byte* data = Bytes)
                number = Native.ls_field_number(field.Native, data, index);
            GC.KeepAlive(this);
            return number;
        }

        int Length(Field field)
        {
            int length;
            fixed (byte* data = Bytes)
                length = Native.ls_field_length(field.Native, data);
            GC.KeepAlive(this);
            return length;
        }

        Span<byte> Element(Field field, int index)
        {
            CheckIndex(field, index, Length(field));
            int size = field.Native.ElementSize;
            Span<byte> items = Bytes.Slice(field.Native.Offset + field.Native.ItemsOffset);
            return field.Shape == FieldShape.Span
                ? new Span<byte>((byte*)MemoryMarshal.Read<IntPtr>(items) + (long)index * size, size)
                : items.Slice(index * size, size);
        }

        // An element to overwrite, for which a list may have to grow.
        Span<byte> Place(Field field, int index)
        {
            Span<byte> count = Writable.Slice(field.Native.Offset);
            CheckPlace(field, index);
            int length = Math.Max(Length(field), index + 1);
            if (field.Shape == FieldShape.List)
                MemoryMarshal.Write(count, ref length);
            return Element(field, index);
        }

        static Span<byte> Text(Field field, Span<byte> value)
        {
            Expect(field, field.Shape == FieldShape.Text, "a text");
            return value.Slice(field.Native.Offset, field.Capacity + 1);
        }

        static Field Numeric(Field field)
        {
            Expect(field, field.Kind < FieldKind.Entity && field.Shape != FieldShape.Text, "a number");
            return field;
        }

        static void Expect(Field field, bool holds, string what)
        {
            if (!holds)
                throw new ArgumentException($"`{field}` is not {what}");
        }

        void CheckPlace(Field field, int index) => CheckIndex(field, index, Math.Min(Length(field) + 1, field.Capacity));

        static void CheckIndex(Field field, int index, int length)
        {
            if ((uint)index >= length)
                throw new ArgumentOutOfRangeException(nameof(index), index, $"in `{field}` it must be below {length}");
        }
    }
}
