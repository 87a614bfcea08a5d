#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;

namespace Lockstep
{
    // Handlers run inside a call of the C library, which an exception must not unwind, and during
    // which nothing may be closed or destroyed. This keeps both until the call has returned. A local
    // match shares one with its clients.
    sealed class Dispatcher
    {
        const int MaxFailures = 16;

        readonly Queue<Action> deferred = new();
        readonly List<Exception> failures = new();
        bool busy;

        public void Enter(string call)
        {
            if (busy)
                throw new InvalidOperationException($"an event's handler may not call {call}");
            busy = true;
        }

        public void Fail(Exception failure)
        {
            if (failures.Count < MaxFailures)
                failures.Add(failure);
        }

        public void WhenIdle(Action action)
        {
            if (busy)
                deferred.Enqueue(action);
            else
                action();
        }

        public void Exit()
        {
            busy = false;
            while (deferred.Count > 0)
                deferred.Dequeue()();
            if (failures.Count == 0)
                return;
            Exception[] thrown = failures.ToArray();
            failures.Clear();
            if (thrown.Length > 1)
                throw new AggregateException(thrown);
            ExceptionDispatchInfo.Throw(thrown[0]);
        }
    }
}
