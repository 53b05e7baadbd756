import { CircleAlert, TriangleAlert } from "lucide-react";
import { useChecks } from "./checking";
import { inspect } from "./commands";
import { closeDialog } from "./store";

export function Problems({ only }: { only?: "error" }) {
  const findings = useChecks((checks) => checks.findings).filter(
    ({ severity }) => !only || severity === only,
  );
  if (!findings.length) return <p className="ed-hint">The checker finds nothing wrong with this draft.</p>;
  return (
    <ul className="ed-problems" aria-label="Problems">
      {findings.map(({ id, field, label, message, severity }, index) => (
        <li key={index}>
          <button type="button" data-severity={severity} onClick={() => (closeDialog(), inspect(id, field))}>
            {severity === "error" ? (
              <CircleAlert size={16} aria-label="Problem" />
            ) : (
              <TriangleAlert size={16} aria-label="Warning" />
            )}
            <span>
              <strong>{label}</strong> {message}
            </span>
          </button>
        </li>
      ))}
    </ul>
  );
}
