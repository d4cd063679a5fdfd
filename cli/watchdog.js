// Kills the process named by the argument when standard input closes, which it does however the parent dies.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
process.stdin.resume().on("close", () => process.kill(Number(process.argv[2]), "SIGKILL"));
