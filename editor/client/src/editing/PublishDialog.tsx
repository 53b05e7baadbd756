import { useEffect, useState } from "react";
import { Dialog } from "../ui/Dialog";
import { useChecks } from "./checking";
import { Problems } from "./Problems";
import { save, useSaving } from "./saving";
import { ask, messageOf, page } from "./server";
import { closeDialog, tell, useEditor } from "./store";

interface Changes {
  latest: number;
  needsApproval: boolean;
  /** Rendered and escaped by the server, as on the comparison page. */
  html: string;
  /** How the test cases fare, rendered likewise. */
  tests: string;
}

export function PublishDialog() {
  const document = useEditor((state) => state.document);
  const { checked, findings } = useChecks();
  const { base, theirs } = useSaving();
  const [changes, setChanges] = useState<Changes>();
  const [note, setNote] = useState("");
  const [problem, setProblem] = useState("");
  const [busy, setBusy] = useState(false);
  const compare = () =>
    ask<Changes>("changes", { document }).then(setChanges, (error) => setProblem(messageOf(error)));
  useEffect(() => void compare(), [document]);
  const blocked = checked === document && findings.some(({ severity }) => severity === "error");

  async function publish() {
    setBusy(true);
    try {
      await save();
      if (useSaving.getState().theirs) return;
      const body = { document, note, replacing: changes!.latest };
      const { version, proposal } = await ask<{ version?: number; proposal?: string }>("publish", body);
      closeDialog();
      if (version) useSaving.setState({ base: version, latest: version });
      const onward = proposal ?? `/workflows/${page.slug}/`;
      tell(version ? `Published version ${version}.` : "Sent to the inbox for a second person to approve.", {
        label: "Open",
        run: () => location.assign(onward),
      });
    } catch (error) {
      setProblem(messageOf(error));
      await compare();
    } finally {
      setBusy(false);
    }
  }

  return (
    <Dialog title={changes ? `Publish version ${changes.latest + 1}` : "Publish"} onClose={closeDialog}>
      <div className="ed-dialog-body">
        {problem && !blocked && (
          <p className="notice danger" role="alert">
            {problem}
          </p>
        )}
        {theirs && (
          <p className="notice warning">Someone else has changed this draft. First choose whose to keep.</p>
        )}
        {changes && changes.latest > base && (
          <p className="notice warning">
            Version {changes.latest} was published after this draft began. Check below that you undo none of
            its changes.
          </p>
        )}
        {blocked ? (
          <>
            <p className="notice danger">Mend these problems first. Your draft is kept as it is.</p>
            <Problems only="error" />
          </>
        ) : (
          <>
            <label className="ed-stack">
              <span className="ed-label">Note</span>
              <textarea
                rows={2}
                placeholder="What changed, and why"
                value={note}
                onChange={(event) => setNote(event.target.value)}
              />
            </label>
            {changes?.tests && (
              <div className="stack tight" dangerouslySetInnerHTML={{ __html: changes.tests }} />
            )}
            {changes?.html && (
              <section aria-label="Changes">
                <h3 className="ed-label">Changes from version {changes.latest}</h3>
                <div dangerouslySetInnerHTML={{ __html: changes.html }} />
              </section>
            )}
          </>
        )}
      </div>
      <footer>
        <span className="ed-hint">
          {changes?.needsApproval
            ? "A second person must approve it."
            : "New runs use it at once. Pins are left out."}
        </span>
        <button
          type="button"
          className="button primary"
          disabled={!changes || busy || blocked || !!theirs}
          onClick={publish}
        >
          {changes?.needsApproval ? "Ask for approval" : "Publish"}
        </button>
      </footer>
    </Dialog>
  );
}
