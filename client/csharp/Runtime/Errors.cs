#nullable enable
using System;

namespace Lockstep
{
    /// <summary>Why the C library turned a call down, or closed a client.</summary>
    public enum ErrorKind
    {
        /// <summary>An argument or outside data is wrong. Nothing was changed.</summary>
        Invalid = 1,
        /// <summary>The room runs another game, or a module or a recording needs another version.</summary>
        Version,
        /// <summary>A stated bound was passed.</summary>
        Limit,
        /// <summary>The game's rules have a mistake.</summary>
        Game,
        /// <summary>The operating system refused a file, a socket or a thread.</summary>
        System,
        /// <summary>The server said no, or the connection was lost.</summary>
        Refused
    }

    /// <summary>A failure that the C library reported. Its message names the cause.</summary>
    public sealed class LockstepException : Exception
    {
        internal LockstepException(ErrorKind kind, string message) : base(message) => Kind = kind;

        public ErrorKind Kind { get; }
    }
}
