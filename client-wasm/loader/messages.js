// Loads languages, and fills messages in through Intl.
import { english, languages } from "editlock:languages";

/** @typedef {import("../editlock.js").Messages} Messages */

/** @type {Map<string, Messages>} */
const loaded = new Map();
/** @type {Messages} */
const replaced = {};

/** @param {Messages} messages */
export function setMessages(messages) {
  Object.assign(replaced, messages);
}

/**
 * The nearest `lang`, across shadow roots.
 * @param {Element | undefined} element
 * @returns {string}
 */
const langOf = (element) =>
  element
    ? (element.closest("[lang]")?.getAttribute("lang") ??
      langOf(/** @type {ShadowRoot} */ (element.getRootNode()).host))
    : "";

/**
 * The element's locale, and its language.
 * @param {Element} element
 */
function localeOf(element) {
  try {
    return format(Intl.Locale, langOf(element).trim().replaceAll("_", "-") || "en");
  } catch {
    return format(Intl.Locale, "en");
  }
}

/**
 * Resolves when the element's language is there, or cannot be had.
 * @param {Element} element
 */
export async function loadLanguage(element) {
  const { language } = localeOf(element);
  const module = await languages[language]?.().catch(() => {});
  if (module) loaded.set(language, module.default);
}

/** @type {Map<string, any>} */
const formats = new Map();

/**
 * A formatter or locale, made once: making one takes longer than all the rest of drawing a banner.
 * @template T
 * @param {new (locale: string, options?: any) => T} Format
 * @param {Intl.Locale | string} locale
 * @param {object} [options]
 * @returns {T}
 */
function format(Format, locale, options) {
  const key = Format.name + locale + JSON.stringify(options);
  if (!formats.has(key)) formats.set(key, new Format(`${locale}`, options));
  return formats.get(key);
}

/**
 * Appends a message. Each value is isolated, so a name in another script cannot reorder the sentence.
 * @param {Element & {messages?: Messages}} element Whose language and messages to use.
 * @param {Element} into
 * @param {string} key
 * @param {string} text
 * @param {string[]} names
 * @param {number} number
 * @param {number} total
 */
export function write(element, into, key, text, names, number, total) {
  const own = element.messages?.[key] ?? replaced[key];
  const wanted = localeOf(element);
  const translated = own ?? loaded.get(wanted.language)?.[key];
  const locale = translated || wanted.language === "en" ? wanted : "en";
  const count = (value = number) => format(Intl.NumberFormat, locale).format(value);
  /** @type {Record<string, () => string>} */
  const values = {
    name: () => text,
    text: () => text,
    count,
    step: count,
    steps: () => count(total),
    names: () => {
      const all = number > names.length ? [...names, `+${count(number - names.length)}`] : names;
      return all.length > 1 ? format(Intl.ListFormat, locale).format(all) : all[0];
    },
    time: () => format(Intl.RelativeTimeFormat, locale).format(Math.ceil(number / 1000), "second"),
    since: () => {
      const dateStyle = number > 12 * 3600e3 ? "medium" : undefined;
      return format(Intl.DateTimeFormat, locale, { timeStyle: "short", dateStyle }).format(
        Date.now() - number,
      );
    },
  };
  into.setAttribute("lang", `${locale}`);
  `${translated ?? english[key]}`.split(/\{(\w+)\}/).forEach((piece, index) => {
    if (index % 2) into.appendChild(document.createElement("bdi")).append(values[piece]?.() ?? `{${piece}}`);
    else into.append(piece);
  });
}
