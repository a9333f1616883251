// A real repository, model server and `junior ui` for one test.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import type { Agent } from "../src/api/types";

type Variables = Record<string, string>;

interface Script {
  read?: string;
  held?: boolean;
  refusal?: string;
  answer?: unknown;
}

export interface Junior {
  address: string;
  process: ChildProcess;
  ended: Promise<{ status: number | null; stdout: string }>;
}

function binary(variable: string) {
  const path = process.env[variable];
  if (!path) throw new Error(`${variable} is not set; run .ci/live-web`);
  return path;
}

export class Stage {
  path = "";
  private variables: Variables = {};
  private readonly started: Junior[] = [];
  private readonly helper = spawn(binary("STAGE_BIN"), { stdio: ["pipe", "pipe", "inherit"] });
  private readonly answers = createInterface(this.helper.stdout)[Symbol.asyncIterator]();

  static async start() {
    const stage = new Stage();
    const made = await stage.ask<{ path: string; variables: Variables; model: string }>(
      "repository",
    );
    stage.path = made.path;
    stage.variables = {
      ...made.variables,
      HARNESS: "api",
      MODEL: "m",
      JUNIOR_BASE_URL: made.model,
    };
    return stage;
  }

  async stop() {
    for (const junior of this.started) junior.process.kill();
    await Promise.all(this.started.map((junior) => junior.ended));
    this.helper.stdin.end();
    if (this.helper.exitCode === null) await once(this.helper, "exit");
  }

  run(program: string, ...args: string[]) {
    const options = { cwd: this.path, env: this.variables, encoding: "utf8" } as const;
    return execFileSync(program, args, { ...options, stdio: "pipe" });
  }

  write(files: Record<string, string | Uint8Array>) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.path, name)), { recursive: true });
      writeFileSync(join(this.path, name), content);
    }
  }

  read = (name: string) => readFileSync(join(this.path, name), "utf8");

  commit(files: Record<string, string | Uint8Array>) {
    this.write(files);
    this.run("git", "add", "--all");
    this.run("git", "commit", "--quiet", "--message", "Work");
  }

  /** Commits `before` on `main`, and `after` on a branch `feature`. */
  branch(before: Record<string, string>, after: Record<string, string | Uint8Array>) {
    this.commit(before);
    this.run("git", "switch", "--quiet", "--create", "feature");
    this.commit(after);
  }

  /** Works in the repository that `examples/shop.sh` builds. */
  example() {
    this.run("sh", join(import.meta.dirname, "../../examples/shop.sh"), "shop");
    this.path = join(this.path, "shop");
  }

  script = (agent: Agent | "ask" | "fix", script: Script) => this.ask({ script: [agent, script] });
  requests = () => this.ask<Record<string, string | null>[]>("requests");
  comments = () => this.ask<{ body: string; line: number | null }[]>("comments");
  discuss = (said: string, resolved: string) => this.ask({ discuss: [said, resolved] });

  async installAgents() {
    Object.assign(this.variables, await this.ask<Variables>("agents"));
  }

  /** Hosts the branches as a pull request, and returns its URL. */
  async openPullRequest() {
    const { url, variables } = await this.ask<{ url: string; variables: Variables }>("forge");
    Object.assign(this.variables, variables);
    return url;
  }

  /** Runs a command such as `run` or `tour` to its end, as in a terminal. */
  junior(...args: string[]) {
    this.run(binary("JUNIOR_BIN"), ...args, "--fail-on", "never");
  }

  async ui(...args: string[]): Promise<Junior> {
    const options = { cwd: this.path, env: this.variables };
    const child = spawn(binary("JUNIOR_BIN"), ["ui", "--no-open", ...args], options);
    let [stdout, stderr] = ["", ""];
    child.stdout.setEncoding("utf8").on("data", (text) => {
      stdout += text;
    });
    const ended = once(child, "close").then(([status]) => ({ status, stdout }));
    const address = await new Promise<string>((resolve, reject) => {
      child.stderr.on("data", (text) => {
        stderr += text;
        const found = /(http:\/\/127\.0\.0\.1:\d+\/\w+\/)\n/.exec(stderr)?.[1];
        if (found) resolve(found);
      });
      void ended.then(() => reject(new Error(`junior ui ended early:\n${stderr}`)));
    });
    const junior = { address, process: child, ended };
    this.started.push(junior);
    return junior;
  }

  private async ask<Answer>(command: unknown): Promise<Answer> {
    this.helper.stdin.write(`${JSON.stringify(command)}\n`);
    return JSON.parse((await this.answers.next()).value);
  }
}
