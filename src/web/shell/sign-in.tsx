import { useQueryClient } from "@tanstack/react-query";
import type { ReactNode, SubmitEvent } from "react";
import { token } from "../api/client.ts";
import { Problem } from "../ui/states.tsx";
import logo from "./logo.svg";

export function SignIn({ refusal }: { refusal: string }): ReactNode {
  const queries = useQueryClient();
  function submit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    token.set(String(new FormData(event.currentTarget).get("token")).trim());
    void queries.resetQueries();
  }
  return (
    <main className="gate">
      <title>Sign in · toolnines</title>
      <form className="card form" onSubmit={submit}>
        <img src={logo} alt="" width={36} height={36} />
        <h1>Sign in to toolnines</h1>
        <p className="muted">
          A read token shows everything. An admin token can also acknowledge, silence and reclassify.
        </p>
        <label>
          Token
          <input name="token" type="password" autoComplete="current-password" pattern="\s*[!-~]+\s*" required />
        </label>
        {token.get() !== null && <Problem>{refusal}</Problem>}
        <button type="submit" className="button primary">
          Sign in
        </button>
      </form>
    </main>
  );
}
