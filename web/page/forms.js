// What each kind's form asks for, and the job that it makes of the answers.

import { h } from "./dom.js";
import { field } from "./parts.js";
import { sourceField } from "./picker.js";
import { plural } from "./words.js";

/**
 * @typedef {object} Form
 * @property {string} purpose
 * @property {(draft: Draft) => Child} fields
 * @property {(draft: Draft) => Child} [options]
 * @property {(draft: Draft) => Pick<Letter, "title" | "fields" | "sources"> | string} job Or what is missing.
 */

/** What has been typed and chosen. Its controls write to it as they change. */
export class Draft {
  /** @param {Letter["draft"]} [saved] */
  constructor(saved) {
    /** @type {Record<string, string>} */
    this.typed = saved?.typed ?? {};
    /** @type {Record<string, Source[]>} */
    this.chosen = saved?.chosen ?? {};
  }

  /** @param {string} key */
  text(key) {
    return (this.typed[key] ?? "").trim();
  }

  /** @param {string} key */
  sources(key) {
    return (this.chosen[key] ??= []);
  }

  /**
   * Those of the keys that are filled in, for a request's body.
   * @param {...string} keys
   */
  given(...keys) {
    return Object.fromEntries(
      keys.filter((key) => this.text(key)).map((key) => [key, this.text(key)]),
    );
  }

  /**
   * @param {string} key
   * @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} control
   */
  bind(key, control) {
    control.value = this.typed[key] ?? "";
    control.addEventListener("input", () => (this.typed[key] = control.value));
    return control;
  }

  /**
   * @param {string} key
   * @param {string} label
   * @param {{hint?: string, placeholder?: string, rows?: number, inputmode?: string}} [look]
   */
  input(key, label, { hint, ...look } = {}) {
    const literal = {
      autocapitalize: "none",
      autocorrect: "off",
      autocomplete: "off",
      spellcheck: "false",
    };
    return field(
      label,
      this.bind(key, h(look.rows ? "textarea" : "input", { ...literal, ...look })),
      hint,
    );
  }

  /**
   * @param {string} key
   * @param {string} label
   * @param {Record<string, string>} choices The default is under "".
   */
  select(key, label, choices) {
    const entries = Object.entries(choices).sort(([a], [b]) => Number(b === "") - Number(a === ""));
    return field(
      label,
      this.bind(
        key,
        h(
          "select",
          {},
          entries.map(([value, text]) => h("option", { value }, text)),
        ),
      ),
    );
  }
}

const ARRAYS = { kinds: ["fft", "matmul", "run"] };
const ANYTHING = { kinds: ["factor", "fft", "matmul", "run"], many: true };
const ASK = "Work it out";

/** @param {Draft} draft */
function tableOptions(draft) {
  return [
    draft.select("fill", "Missing values", {
      "": "Refuse them",
      zero: "Zero",
      nan: "NaN",
      previous: "The one before",
      linear: "Interpolate",
    }),
    draft.select("header", "First row", { "": ASK, yes: "Names", no: "Data" }),
    draft.select("decimal", "Decimal mark", { "": ASK, point: "Point", comma: "Comma" }),
    draft.select("delimiter", "Delimiter", {
      "": ASK,
      comma: "Comma",
      semicolon: "Semicolon",
      tab: "Tab",
      space: "Space",
      none: "None",
    }),
    draft.input("skip_rows", "Lines to skip", { inputmode: "numeric" }),
  ];
}

/** @param {Draft} draft */
function tableFields(draft) {
  const header = draft.text("header");
  return {
    ...draft.given("fill", "decimal", "delimiter", "skip_rows"),
    ...(header && { header: header === "yes" }),
  };
}

/** @param {string} text */
function words(text) {
  return text.split(/\s+/).filter(Boolean);
}

/** @type {Record<string, Form>} */
export const FORMS = {
  factor: {
    purpose: "Splits whole numbers into primes.",
    fields: (draft) => [
      draft.input("numbers", "Numbers", {
        rows: 3,
        placeholder: "2^128+1",
        hint: "With spaces or lines between them. Each may use + - * / ^ ! and brackets.",
      }),
      sourceField("Or a list in a file", "A text file of numbers.", draft.sources("list"), {
        kinds: ["factor", "run"],
      }),
    ],
    job(draft) {
      const numbers = words(draft.text("numbers"));
      const inputs = draft.sources("list");
      if (numbers.length + inputs.length === 0) return "Type a number, or choose a file.";
      const title = numbers.length > 3 ? plural(numbers.length, "number") : numbers.join(" ");
      return { title: title || inputs[0].name, fields: { numbers }, sources: { inputs } };
    },
  },

  fft: {
    purpose: "Finds the strongest frequencies in a signal, and its whole transform.",
    fields: (draft) =>
      sourceField(
        "Signal",
        "A recording such as WAV, FLAC or MP3; a table; or a .npy file.",
        draft.sources("signal"),
        ARRAYS,
      ),
    options: (draft) => [
      draft.input("column", "Column or channel", { placeholder: "all" }),
      draft.input("rate", "Samples a second", { inputmode: "decimal" }),
      draft.input("time", "Or a time column"),
      draft.select("axis", "Signals are", { "": ASK, 0: "Columns", 1: "Rows" }),
      draft.select("inverse", "Direction", { "": "Forward", yes: "Inverse" }),
      tableOptions(draft),
    ],
    job(draft) {
      const inputs = draft.sources("signal");
      if (inputs.length === 0) return "Choose the signal.";
      const fields = {
        ...tableFields(draft),
        ...draft.given("column", "rate", "time"),
        ...(draft.text("axis") && { axis: Number(draft.text("axis")) }),
        inverse: draft.text("inverse") === "yes",
      };
      return { title: inputs[0].name, fields, sources: { inputs } };
    },
  },

  matmul: {
    purpose: "Multiplies two matrices, A by B.",
    fields: (draft) => [
      sourceField(
        "Matrix A",
        "A .npy file, a table or a Matrix Market file.",
        draft.sources("a"),
        ARRAYS,
      ),
      sourceField("Matrix B", "It has as many rows as A has columns.", draft.sources("b"), ARRAYS),
    ],
    options: tableOptions,
    job(draft) {
      const inputs = [...draft.sources("a"), ...draft.sources("b")];
      if (inputs.length < 2) return "Choose both matrices.";
      return {
        title: inputs.map(({ name }) => name).join(" × "),
        fields: tableFields(draft),
        sources: { inputs },
      };
    },
  },

  run: {
    purpose: "Runs a shell command in an empty folder. The files that it makes come back.",
    fields(draft) {
      /** @type {Record<string, HTMLElement>} */
      const items = {
        each: sourceField(
          "Files",
          "Each is sent to its own task.",
          draft.sources("each"),
          ANYTHING,
        ),
        lines: draft.input("lines", "Lines", { rows: 4 }),
        range: draft.input("range", "Range", { placeholder: "1..100", hint: "With both ends." }),
        params: draft.input("params", "Parameters", {
          rows: 3,
          placeholder: "n=10,20\nseed=1,2,3",
          hint: "Every combination is run. In the command, {n} is the value of n.",
        }),
      };
      const how = draft.select("items", "Run it", {
        "": "Once",
        each: "For each file",
        lines: "For each line",
        range: "For each number",
        params: "For each combination",
      });
      const show = () =>
        Object.entries(items).forEach(([key, part]) => (part.hidden = key !== draft.text("items")));
      how.addEventListener("input", show);
      show();
      return [
        draft.input("command", "Command", {
          rows: 2,
          placeholder: "sox {} {.}.flac",
          hint: "{} is the item, and {.} the item without its extension.",
        }),
        how,
        Object.values(items),
        sourceField(
          "Send to every task",
          "Optional: a script, or data that all tasks read.",
          draft.sources("send"),
          ANYTHING,
        ),
      ];
    },
    options: (draft) => [
      draft.input("collect", "Bring back only", { placeholder: "*.flac" }),
      draft.input("task_timeout", "Time for a task", { placeholder: "no limit" }),
      draft.input("task_slots", "Slots for a task", { placeholder: "1" }),
      draft.input("task_memory", "Memory for a task", { placeholder: "such as 2G" }),
    ],
    job(draft) {
      const [command, items] = [draft.text("command"), draft.text("items")];
      if (!command) return "Type the command.";
      if (items === "each" ? draft.sources(items).length === 0 : items && !draft.text(items))
        return "Say what it is to run for.";
      const fields = {
        command: [command],
        shell: true,
        collect: words(draft.text("collect")),
        ...draft.given("task_timeout", "task_slots", "task_memory"),
        ...(items === "range" && draft.given("range")),
        ...(items === "params" && { params: draft.text("params").split(/\s*\n\s*/) }),
      };
      const sources = {
        send: draft.sources("send"),
        ...(items === "each" && { each: draft.sources("each") }),
        ...(items === "lines" && {
          lines: [{ name: "lines", file: new Blob([draft.typed.lines]) }],
        }),
      };
      return { title: command, fields, sources };
    },
  },
};
