import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { sleep, until } from "../support/wait.js";
import { signIn } from "./clerk.js";
import { NOTHING, paidFor, startDesk } from "./desk.js";

// The seed fixes each wizard's plan and each proxy's sequence of faults; the machine decides how they interleave.
const SEED = process.env.SEED ?? "1";
const WIZARDS = 200;
const AT_ONCE = 16;
const KILL_EVERY = 20;
const PLANS = ["finish", "go back", "be declined", "cancel", "walk away", "give up on any error"];
const FAULTS = {
  "dropped request": { drop: "request" },
  "dropped answer": { drop: "answer" },
  repeat: { repeat: 1 },
  delay: { delayMs: 700 },
};

/** Returns a function that gives whole numbers below its argument. */
function dice(name) {
  let rolls = 0;
  return (sides) => createHash("sha256").update(`${SEED} ${name} ${rolls++}`).digest().readUInt32BE() % sides;
}

/** Follows a plan to its end, reloading after each error as a user would. */
async function runWizard(clerk, { id, plan, quantity, stopAt }, signal) {
  let detour = plan;
  for (; ; await sleep(20, undefined, { signal })) {
    try {
      let page = await clerk.open(`orders/${id}/checkout`);
      if (/confirmed and paid/.test(page.text)) return;
      let fields = { quantity: detour === "go back" ? quantity + 1 : quantity, card: 1 };
      if (page.step === 3 && detour === "go back") {
        page = await clerk.open(`orders/${id}/checkout/1`);
        fields = { quantity };
      }
      if (page.step === 2 && detour === "be declined") fields = { card: 2 };
      if (page.step === stopAt && plan === "walk away") return;
      if (page.step === stopAt && plan === "cancel") fields = { intent: "cancel" };
      assert.equal(page.lock?.status, 200);

      const { status } = await page.submit(fields);
      assert.equal(status, fields.card === 2 ? 422 : 303);
      if (fields.intent) return;
      if (fields.card !== 1) detour = undefined;
    } catch {
      if (plan === "give up on any error") return;
      await sleep(200);
    }
  }
}

test(
  `${WIZARDS} checkouts end wholly done or wholly undone (SEED=${SEED})`,
  { timeout: 300_000 },
  async (t) => {
    const desk = await startDesk({
      env: { DEMO_CHECKOUT_MS: "4000", DEMO_RESUME_MS: "1000" },
      serviceEnv: { EDITLOCK_WEBHOOK_TIMEOUT_MS: "600", EDITLOCK_WEBHOOK_ATTEMPTS: "30" },
    });
    let killing = Promise.resolve();
    t.after(() => killing.finally(desk.stop));
    desk.row("UPDATE products SET stock = 10000");
    desk.row("UPDATE cards SET cents = 1000000000 WHERE id = 1");
    const totals = desk.totals();
    const clerks = [await signIn(desk, "alice"), await signIn(desk, "bob")];
    const roll = dice("plans");
    const wizards = Array.from({ length: WIZARDS }, () => ({
      id: desk.addOrder(),
      plan: PLANS[roll(PLANS.length)],
      quantity: 1 + roll(5),
      stopAt: 2 + roll(2),
    }));

    const happened = {};
    const count = (what) => (happened[what] = (happened[what] ?? 0) + 1);
    const faults = (name, oneIn) => {
      const roll = dice(name);
      return () => {
        const [kind, fault] = Object.entries(FAULTS)[roll(oneIn)] ?? [];
        if (kind) count(`${name}: ${kind}`);
        return fault;
      };
    };
    const restart = (what, victim) =>
      (killing = killing.then(() => victim.restart()).then(() => count(what)));

    // Kills wait for the calls at which they hurt most.
    const due = [];
    const KILLS = [
      { what: "backend killed after a commit", at: "finish-step", victim: desk, fault: { drop: "request" } },
      { what: "service killed during a step", at: "finish-step", victim: desk.service },
      { what: "backend killed before a commit", at: "begin-step", victim: desk, fault: { drop: "answer" } },
      { what: "service killed during a compensation", at: "saved", victim: desk.service },
      { what: "backend killed during a compensation", at: "saved", victim: desk, fault: { drop: "request" } },
    ];
    const callFault = faults("call", 40);
    desk.calls.decide = async ({ url }) => {
      if (!due.length || !url.endsWith(due[0].at)) return callFault();
      const { what, victim, fault } = due.shift();
      await restart(what, victim);
      return fault;
    };
    desk.deliveries.decide = faults("delivery", 10);

    const waiting = wizards.entries();
    await Promise.all(
      Array.from({ length: AT_ONCE }, async () => {
        for (const [index, wizard] of waiting) {
          if (index % KILL_EVERY === KILL_EVERY / 2)
            due.push(KILLS[Math.floor(index / KILL_EVERY) % KILLS.length]);
          await runWizard(clerks[index % 2], wizard, t.signal);
        }
      }),
    );
    const stats = await until(
      async () => {
        const { body } = await desk.admin.get("stats");
        return (
          body.operations_in_progress + body.operations_compensating + body.deliveries_pending === 0 && body
        );
      },
      { timeout: 120_000, every: 250 },
    );
    due.length = 0;
    await killing;

    assert.equal(stats.operations_needing_attention, 0);
    assert.deepEqual(desk.totals(), totals);
    // Reloading gets past any error, so look for those that no fault explains.
    assert.doesNotMatch(desk.log, /database failed|panicked|^(internal|invalid_request|idempotency_key)/m);
    for (const wizard of wizards) {
      const { id, plan, quantity } = wizard;
      const { status, version } = await desk.status(id);
      const about = JSON.stringify({ ...wizard, status });
      const done =
        plan === "give up on any error" ? status === "completed" : !["cancel", "walk away"].includes(plan);
      assert.equal(status, done ? "completed" : "idle", about);
      assert.deepEqual(desk.taken(id), done ? paidFor(quantity, 1) : NOTHING, about);
      assert.equal(Number(version ?? 1), desk.order(id).version, about);
      count(done ? "done" : "undone");
    }
    t.diagnostic(JSON.stringify(happened, Object.keys(happened).sort()));
    const kinds = Object.keys(FAULTS).flatMap((kind) => [`call: ${kind}`, `delivery: ${kind}`]);
    for (const what of [...kinds, ...KILLS.map(({ what }) => what), "done", "undone"])
      assert.ok(happened[what], what);
  },
);
