// Stands in for the few parts of Unity that the guide's script uses, and runs it as Unity would.
// It shows that the script's calls into Lockstep work, and nothing about Unity.
using System;
using System.Reflection;
using System.Threading;

namespace UnityEngine
{
    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
    }

    public class Transform
    {
        public Vector3 position;
    }

    public class MonoBehaviour
    {
        public readonly Transform transform = new();
    }

    public static class Input
    {
        public static float GetAxisRaw(string axis) => axis == "Horizontal" ? 1 : 0;
    }

    static class Player
    {
        static void Main(string[] arguments)
        {
            var script = new LockstepAvatar { Address = arguments[0] };
            void Send(string message) =>
                script.GetType().GetMethod(message, BindingFlags.Instance | BindingFlags.NonPublic).Invoke(script, null);

            Send("OnEnable");
            float? start = null;
            for (; !(script.transform.position.x > start + 1); Thread.Sleep(16))
            {
                Send("Update");
                if (script.transform.position.x != 0)
                    start ??= script.transform.position.x;
            }
            Send("OnDisable");
            Console.WriteLine("moved");
        }
    }
}
