
const rounded = (amount) => String(Number(amount.toFixed(amount < 1 ? 2 : amount < 10 ? 1 : 0)));
const counted = (amount) => amount.toLocaleString("en");
const several = (amount, noun) => `${counted(amount)} ${noun}${amount === 1 ? "" : "s"}`;
const seconds = (amount) => amount < 600 ? `${rounded(amount)} s` : `${rounded(amount / 60)} min`;

function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${rounded(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

// Times are in UTC, as in the audit log and the quotas.
const moment = (time) => `${new Date(time).toISOString().slice(0, 19).replace("T", " ")} UTC`;
const timeOf = (time) => h("time.muted", { datetime: time, title: new Date(time).toString() }, moment(time));

const pastAddress = (filter) => `#/runs?${new URLSearchParams(Object.entries(filter).filter(([, value]) => value))}`;
const runAddress = (id) => `#/runs/${encodeURIComponent(id)}`;
const userLink = (user) => h("a.name", { href: pastAddress({ user }) }, user);
