// Reading a client's view, by name and through the structs of its bindings.
//
// In Debian's Mono, the indexer and the pinning method of ReadOnlySpan lack a modifier that compiled
// code asks for. So the library uses neither, and what it returns is a Span.
#nullable enable
using System;
using System.Numerics;
using System.Runtime.InteropServices;
using System.Text;

namespace Lockstep
{
    public sealed unsafe partial class LockstepClient
    {
        Entity[] entities = Array.Empty<Entity>();

        /// <summary>The game's types, from the join on.</summary>
        public Schema Schema => schema ?? throw new InvalidOperationException("the client has not joined a room yet");

        /// <summary>The entities in view, in no set order. The next call overwrites them.</summary>
        public Span<Entity> Entities() => Copy(Native.ls_client_entities(Live, out int count), count, ref entities);

        /// <summary>Those that have a component. The next call for that component overwrites them.</summary>
        public Span<Entity> Entities(string component) => Entities(Schema.Component(component));
        public Span<Entity> Entities<T>() where T : unmanaged, IComponent => Entities(Schema.TypeOf<T>());

        Span<Entity> Entities(GameType type) =>
            Copy(Native.ls_client_entities_with(Live, type.Pointer, out int count), count, ref type.Entities);

        // A span over the C library's own list would dangle after the next poll.
        Span<Entity> Copy(Entity* list, int count, ref Entity[] kept)
        {
            if (kept.Length < count)
                kept = new Entity[2 * count];
            new ReadOnlySpan<Entity>(list, count).CopyTo(kept);
            GC.KeepAlive(this);
            return kept.AsSpan(0, count);
        }

        /// <summary>An entity of this player's that has the component, or <see cref="Entity.None"/>.</summary>
        public Entity FindOwned(string component) => FindOwned(Schema.Component(component));
        public Entity FindOwned<T>() where T : unmanaged, IComponent => FindOwned(Schema.TypeOf<T>());

        Entity FindOwned(GameType type)
        {
            int player = Player;
            Entity* candidates = Native.ls_client_entities_with(Live, type.Pointer, out int count);
            foreach (Field owner in Schema.Owners)
                for (int i = 0; i < count; i++)
                    if (Read(candidates[i], owner.Type.Scratch) && owner.Type.Scratch.Number(owner, 0) == player)
                    {
                        Entity found = candidates[i];
                        GC.KeepAlive(this);
                        return found;
                    }
            return Entity.None;
        }

        public bool Has(Entity entity, string component) =>
            Native.ls_client_has(Live, entity.Id, Schema.Component(component).Pointer);
        public bool Has<T>(Entity entity) where T : unmanaged, IComponent =>
            Native.ls_client_has(Live, entity.Id, Schema.TypeOf<T>().Pointer);

        /// <summary>False where the component is missing or disabled.</summary>
        public bool IsEnabled(Entity entity, string component) =>
            Native.ls_client_is_enabled(Live, entity.Id, Schema.Component(component).Pointer);
        public bool IsEnabled<T>(Entity entity) where T : unmanaged, IComponent =>
            Native.ls_client_is_enabled(Live, entity.Id, Schema.TypeOf<T>().Pointer);

        public bool IsPredicted(Entity entity) => Native.ls_client_is_predicted(Live, entity.Id);
        /// <summary>The server's id for an entity, or none for a spawn that it has not confirmed.</summary>
        public Entity ServerEntity(Entity entity) => new(Native.ls_client_server_entity(Live, entity.Id));

        // ---- By name.

        /// <summary>
        /// The newest value of a field such as <c>"Health.hp"</c>, which is the predicted one if there is
        /// one. Null if the entity lacks the component.
        /// </summary>
        public double? GetNumber(Entity entity, string path)
        {
            Field field = Schema.Field(path);
            return Read(entity, field.Type.Scratch) ? field.Type.Scratch.Number(field, 0) : null;
        }

        /// <summary>Fills a value with an entity's newest component of its type. False if there is none.</summary>
        public bool Read(Entity entity, Value component)
        {
            Own(component).Type.Expect(Role.Component);
            fixed (byte* data = component.Bytes)
                return Native.ls_client_get(Live, entity.Id, component.Type.Pointer, data);
        }

        /// <summary>The same, as the server last sent it.</summary>
        public bool ReadConfirmed(Entity entity, Value component)
        {
            Own(component).Type.Expect(Role.Component);
            fixed (byte* data = component.Bytes)
                return Native.ls_client_get_confirmed(Live, entity.Id, component.Type.Pointer, data);
        }

        /// <summary>Fills a singleton, the settings, a data type or the result. False until it has arrived.</summary>
        public bool Read(Value global)
        {
            GameType type = Own(global).Type;
            if (type.Role == Role.Data)
                return Native.ls_client_data(Live, type.Pointer) != null; // Its value reads in place.
            fixed (byte* data = global.Bytes)
                return Read(type, data);
        }

        bool Read(GameType type, void* data)
        {
            if (type.Role == Role.Result)
                return Native.ls_client_result(Live, type.Pointer, data);
            if (type.Role != Role.Settings)
                type.Expect(Role.Singleton);
            return Native.ls_client_singleton(Live, type.Pointer, data);
        }

        /// <summary>What the server has confirmed, as <c>lockstep dump --view</c> prints it.</summary>
        public string ViewJson()
        {
            NativeBuffer json = default;
            Native.ls_client_write_json(Live, ref json);
            using (json)
                return Encoding.UTF8.GetString(json.Bytes);
        }

        // ---- Through the bindings.

        /// <summary>An entity's newest component, which is the predicted one if there is one.</summary>
        public bool TryGet<T>(Entity entity, out T component) where T : unmanaged, IComponent
        {
            component = default;
            fixed (T* data = &component)
                return Native.ls_client_get(Live, entity.Id, Schema.TypeOf<T>().Pointer, data);
        }

        /// <summary>The same, as the server last sent it.</summary>
        public bool TryGetConfirmed<T>(Entity entity, out T component) where T : unmanaged, IComponent
        {
            component = default;
            fixed (T* data = &component)
                return Native.ls_client_get_confirmed(Live, entity.Id, Schema.TypeOf<T>().Pointer, data);
        }

        /// <summary>A singleton, the settings or the result. False until it has arrived.</summary>
        public bool TryGet<T>(out T global) where T : unmanaged, IGlobal
        {
            global = default;
            fixed (T* data = &global)
                return Read(Schema.TypeOf<T>(), data);
        }

        /// <summary>Many entities' components in one call. One that lacks the component gets zeros.</summary>
        public void Get<T>(ReadOnlySpan<Entity> entities, Span<T> components) where T : unmanaged, IComponent
        {
            CheckLengths(entities.Length, components.Length, nameof(components));
            fixed (Entity* ids = &MemoryMarshal.GetReference(entities))
            fixed (T* data = components)
                if (!Native.ls_client_get_many(Live, Schema.TypeOf<T>().Pointer, ids, entities.Length, data, out var error))
                    throw error.ToException();
        }

        /// <summary>A copy of a data type, such as the map. Null until it has arrived.</summary>
        public T? GetData<T>() where T : class, IData, new()
        {
            byte* data = Native.ls_client_data(Live, Schema.TypeOf<T>().Pointer);
            T? copy = data == null ? null : new T();
            copy?.Load(new DataReader(data));
            GC.KeepAlive(this);
            return copy;
        }

        /// <summary>A struct with the game's defaults, where <c>new</c> gives zeros.</summary>
        public T Default<T>() where T : unmanaged
        {
            T value = default;
            Native.ls_client_default_value(Live, Schema.TypeOf<T>().Pointer, &value);
            return value;
        }

        // ---- At the moment to draw.

        /// <summary>A number such as <c>"Unit.radius"</c>. False if the entity lacks the component.</summary>
        public bool TryInterpolate(Entity entity, string path, out float number)
        {
            float blended;
            Interpolate(new ReadOnlySpan<Entity>(&entity, 1), path, new Span<float>(&blended, 1));
            number = blended;
            return !float.IsNaN(blended) || Native.ls_client_has(Live, entity.Id, Schema.Field(path).Type.Pointer);
        }

        /// <summary>Whatever has an x and a y, such as <c>"Position.at"</c>.</summary>
        public bool TryInterpolate(Entity entity, string path, out Vector2 vector)
        {
            Vector2 blended;
            Interpolate(new ReadOnlySpan<Entity>(&entity, 1), path, new Span<Vector2>(&blended, 1));
            vector = blended;
            return !float.IsNaN(blended.X) || Native.ls_client_has(Live, entity.Id, Schema.Vector(path).X.Type.Pointer);
        }

        /// <summary>The same for many entities in one call. One that lacks the component gets NaN.</summary>
        public void Interpolate(ReadOnlySpan<Entity> entities, string path, Span<float> numbers)
        {
            CheckLengths(entities.Length, numbers.Length, nameof(numbers));
            NativeField field = Schema.Field(path).Native;
            Interpolate(entities, &field, 1, numbers);
        }

        public void Interpolate(ReadOnlySpan<Entity> entities, string path, Span<Vector2> vectors)
        {
            CheckLengths(entities.Length, vectors.Length, nameof(vectors));
            var (x, y) = Schema.Vector(path);
            NativeField* fields = stackalloc NativeField[] { x.Native, y.Native };
            Interpolate(entities, fields, 2, MemoryMarshal.Cast<Vector2, float>(vectors));
        }

        void Interpolate(ReadOnlySpan<Entity> entities, NativeField* fields, int fieldCount, Span<float> numbers)
        {
            fixed (Entity* ids = &MemoryMarshal.GetReference(entities))
            fixed (float* data = numbers)
                if (!Native.ls_client_interpolate_many(Live, fields, fieldCount, ids, entities.Length, data, out var error))
                    throw error.ToException();
        }

        static void CheckLengths(int entities, int places, string name)
        {
            if (places < entities)
                throw new ArgumentException($"there are {entities} entities, and places for only {places}", name);
        }
    }
}
