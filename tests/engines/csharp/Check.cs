// Runs one method of Tests by its name, or else the player program.
using System;
using System.Collections.Generic;

static class Check
{
    static void Main(string[] arguments)
    {
        if (arguments.Length == 0)
            Player.Run();
        else
            typeof(Tests).GetMethod(arguments[0]).Invoke(null, null);
    }

    public static void That(bool holds, string what)
    {
        if (!holds)
            throw new Exception($"expected that {what}");
    }

    public static void Equal<T>(T found, T expected) =>
        That(EqualityComparer<T>.Default.Equals(found, expected), $"{found} is {expected}");

    public static T Throws<T>(Action action, string cause) where T : Exception
    {
        try
        {
            action();
        }
        catch (T error)
        {
            That(error.Message.Contains(cause), $"\"{error.Message}\" has \"{cause}\"");
            return error;
        }
        throw new Exception($"expected a {typeof(T)} about \"{cause}\"");
    }
}
