// What the API sends, as far as the page uses it. ../openapi.yaml is the full description.

type JobState = "queued" | "running" | "done" | "failed" | "cancelled";

interface Job {
  id: string;
  kind: string;
  title: string;
  state: JobState;
  waiting_for: string | null;
  reason: string | null;
  split: string | null;
  searching: boolean;
  retries: number;
  tasks: { total: number; done: number; failed: number };
  devices: { name: string; tasks: number }[];
  excluded: { name: string; reason: string }[];
  age_seconds: number;
  took_seconds: number | null;
  seconds_left: number | null;
  /** The page's own: `Date.now()` when it came. */
  heard: number;
}

interface JobDetail extends Job {
  files: string[];
  notes: string[];
}

interface Device {
  name: string;
  online: boolean;
  root: boolean;
  guest: boolean;
  phone: boolean;
  roles: string[];
  score: number;
  paused: string | null;
  charge: number | null;
  on_battery: boolean;
  slots: number;
  busy: number;
  running: Record<string, number>;
  cluster: string | null;
  version: string;
  allows_commands: boolean;
}

interface Session {
  name: string;
  commands: boolean;
  share: boolean;
}

interface UploadState {
  received: number;
  blob: { input: string } | null;
}

interface FactorLine {
  number: string;
  primes: string[];
  composites: string[];
}

interface FactorPreview {
  count: number;
  lines: FactorLine[];
}

interface Peak {
  frequency: number;
  period: number;
  amplitude: number;
}

interface SpectrumPreview {
  frequency_unit: string;
  period_unit: string;
  signals: { name: string; finite: boolean; peaks: Peak[] }[];
  signals_left_out: number;
  outlines: [number, number][][];
}

interface MatrixPreview {
  rows: number;
  columns: number;
  element: string;
  cells: (number | null)[][];
}

interface Item {
  number: number;
  label: string;
  device: string;
  failure: string | null;
  stdout: string;
  stderr: string;
  file_count: number;
  files: { name: string; path: string; size: number }[];
}

interface CommandPreview {
  count: number;
  items: Item[];
}

// The page's own.

/** A job's input: a file of this device, or a reference to data on the grid. */
interface Source {
  name: string;
  file?: Blob;
  reference?: string;
}

/** A job that the server has not yet accepted. */
interface Letter {
  id: string;
  title: string;
  written: number;
  /** The request's body, apart from its inputs. */
  fields: Record<string, unknown>;
  /** By the key of the body that each goes under. */
  sources: Record<string, Source[]>;
  /** The form that it was made from. */
  draft: { typed: Record<string, string>; chosen: Record<string, Source[]> };
  /** The server may have it, so it is too late to discard it. */
  offered?: boolean;
  /** Why the server refused it. It is then not sent again unless the user asks. */
  refusal?: string;
}

type Child = Node | string | false | null | undefined | Child[];

/** Draws a screen. `signal` is aborted when the user leaves it. */
type View = (argument: string, signal: AbortSignal) => HTMLElement;
