// The controls whose change reaches beyond their own field.
import { insertFragment } from "../document/fragments";
import { chainOf } from "../document/edits";
import { homeOf, outlineOf } from "../document/outline";
import type { Step } from "../document/outline";
import { keysInUse, keysWrittenBy, inputSchemaOf, labelIsKey, withoutOrphans } from "../document/references";
import { scriptsMentioning, withResultRenamed } from "../document/renaming";
import { childFragment, newerVersion, originOf } from "../editing/children";
import { toolFragment } from "../editing/offers";
import { messageOf } from "../editing/server";
import { currentDocument, edit, editAt, tell, useEditor } from "../editing/store";
import { valueAt, withValueAt } from "../json/pointer";
import {
  asList,
  asObject,
  asText,
  entriesOf,
  freeName,
  keysOf,
  objectFrom,
  withField,
  withKeyRenamed,
} from "../json/values";
import type { JsonObject, Maybe } from "../json/values";
import { titleOf } from "../language/definitions";
import { nameFrom } from "../language/paths";
import { AddButton, NameInput, RemoveButton, Select, TextInput } from "../ui/controls";

function renameResult(step: Step, at: string, from: string, to: string): void {
  const { home } = step;
  const document = currentDocument();
  const writers = keysInUse(document, home).filter((key) => key === from).length;
  const everywhere = () => edit((changed) => withResultRenamed(withValueAt(changed, at, to), home, from, to));
  if (!from || !to) return editAt(at, to || undefined);
  if (writers > 1) {
    editAt(at, to);
    const isInput = keysOf(inputSchemaOf(homeOf(document, home)).properties).includes(from);
    const action = isInput ? undefined : { label: "Rename everywhere", run: everywhere };
    return tell(`“${from}” also comes from elsewhere, so the steps that read it are unchanged.`, action);
  }
  everywhere();
  const scripts = scriptsMentioning(document, home, from).map((script) => `“${asText(script.node.label)}”`);
  if (scripts.length)
    tell(`The JavaScript in ${scripts.join(" and ")} mentions “${from}”. Change it there too.`);
}

export function ResultName({
  step,
  at,
  label,
  value,
  required,
}: {
  step: Step;
  at: string;
  label: string;
  value: Maybe;
  required: boolean;
}) {
  const name = asText(labelIsKey(step.node) ? step.node.label : value);
  return (
    <NameInput
      {...{ label, name }}
      tidy={nameFrom}
      mayBeEmpty={!required}
      onRename={(to) => renameResult(step, at, name, to)}
    />
  );
}

/** Gives a step another result schema, and drops the one it had if nothing else uses that. */
function withOutFrom(document: JsonObject, step: Step, id: string, schemas: JsonObject): JsonObject {
  const cleared = withoutOrphans(withValueAt(document, `${step.pointer}/out`, ""), document, step.home);
  const { lane } = outlineOf(cleared).byId.get(step.id)!;
  // Inserting a stand-in is what finds free ids for the schemas, and for all that they refer to.
  const grown = insertFragment(
    cleared,
    { lane, index: 0 },
    { steps: [{ node: "extract", out: id, as: "" }], schemas },
  );
  const out = outlineOf(grown.document).byId.get(grown.ids[0]!)!.node.out;
  const withSchemas = withValueAt(cleared, `${step.home}/schemas`, homeOf(grown.document, step.home).schemas);
  return withValueAt(withSchemas, `${step.pointer}/out`, out);
}

export function ToolSelect({ step }: { step: Step }) {
  const tools = useEditor((state) => state.catalog.tools);
  const chosen = tools.find((tool) => tool.name === step.node.tool);

  function choose(name: Maybe) {
    const tool = tools.find((one) => one.name === name)!;
    const { steps, schemas } = toolFragment(tool);
    const [fresh, { node, pointer, home }] = [asObject(steps[0]), step];
    const args = objectFrom(
      entriesOf(node.args).filter(([key]) => !tool.args.properties || key in asObject(tool.args.properties)),
    );
    const unnamed =
      asText(node.label).startsWith(titleOf("ToolCall")) ||
      (chosen && node.label === asObject(toolFragment(chosen).steps[0]).label);
    edit((document) => {
      let changed = withValueAt(document, pointer, {
        ...node,
        tool: name,
        args,
        label: unnamed ? fresh.label : node.label,
      });
      changed = withOutFrom(changed, step, asText(fresh.out), schemas);
      const [key = ""] = keysWrittenBy(node);
      const isDefault = /^result(_\d+)?$/.test(key) || key === nameFrom(asText(node.tool));
      return isDefault
        ? withResultRenamed(changed, home, key, freeName(asText(fresh.as), keysInUse(changed, home)))
        : changed;
    });
  }

  return (
    <>
      <Select
        label="Tool"
        value={step.node.tool}
        options={tools.map(({ name }) => [name, name])}
        onChange={choose}
      />
      {chosen && (
        <p className="ed-hint">
          {chosen.description} {chosen.readOnly ? "It only reads." : "It can act, so a test never calls it."}
        </p>
      )}
      {!tools.length && (
        <p className="ed-hint">This workflow may use no tool yet. An admin adds them in Settings.</p>
      )}
    </>
  );
}

export function Branches({ step }: { step: Step }) {
  const { node, pointer, home } = step;
  const change = (changed: JsonObject) =>
    edit((document) => withoutOrphans(withValueAt(document, pointer, changed), document, home));
  const setBranches = (branches: Maybe) => change(withField(node, "branches", branches));
  if (step.form === "Parallel") {
    const bodies = asList(node.branches);
    return (
      <>
        {step.lanes.map((lane, index) => (
          <div className="ed-row" key={index}>
            <span className="ed-grow">{lane.name}</span>
            <RemoveButton label={lane.name} onClick={() => setBranches(bodies.toSpliced(index, 1))} />
          </div>
        ))}
        <AddButton label="Add a branch" onClick={() => setBranches([...bodies, chainOf()])} />
      </>
    );
  }
  const names = keysOf(node.branches);
  function rename(from: string, to: string) {
    const renamed = withField(node, "branches", withKeyRenamed(node.branches, from, to));
    change(
      ["/otherwise", "/unsure/branch"].reduce(
        (changed, at) => (valueAt(changed, at) === from ? withValueAt(changed, at, to) : changed),
        renamed,
      ),
    );
  }
  const setBranch = (name: string, branch: Maybe) => withField(asObject(node.branches), name, branch);
  return (
    <>
      {entriesOf(node.branches).map(([name, branch], index) => (
        <div className="ed-member" key={index}>
          <div className="ed-row">
            <NameInput
              label={`Branch ${index + 1}`}
              name={name}
              taken={names}
              onRename={(to) => rename(name, to)}
            />
            <RemoveButton label={name} onClick={() => setBranches(setBranch(name, undefined))} />
          </div>
          {step.form === "JudgedRoute" && (
            <TextInput
              label={`Choose ${name} when`}
              placeholder="Choose it when…"
              value={asObject(branch).criteria}
              onChange={(text) =>
                editAt(
                  `${pointer}/branches`,
                  setBranch(name, withField(asObject(branch), "criteria", text || undefined)),
                )
              }
            />
          )}
        </div>
      ))}
      <AddButton
        label="Add a branch"
        onClick={() => setBranches(setBranch(freeName("branch", names), { body: chainOf() }))}
      />
    </>
  );
}

export function ChildWorkflow({ step }: { step: Step }) {
  const newer = useEditor((state) => newerVersion(step.node, state.catalog.workflows));
  const origin = originOf(step.node);

  async function update() {
    const { steps, schemas } = await childFragment(newer!);
    const fresh = asObject(steps[0]);
    edit((document) => {
      const now = outlineOf(document).byId.get(step.id);
      if (!now) return document;
      const inlined = withValueAt(document, `${now.pointer}/workflow`, fresh.workflow);
      return withOutFrom(
        withValueAt(inlined, `${now.pointer}/metadata/origin`, originOf(fresh)),
        now,
        asText(fresh.out),
        schemas,
      );
    });
  }

  return (
    <>
      <p className="ed-hint">
        {origin.workflow ? (
          <>
            A copy of version {String(origin.version)} of{" "}
            <a href={`/workflows/${encodeURIComponent(asText(origin.workflow))}/history/`}>
              {asText(asObject(step.node.workflow).name)}
            </a>
            .
          </>
        ) : (
          `“${asText(asObject(step.node.workflow).name)}” is written inside this workflow.`
        )}{" "}
        Unfold the step to see its steps.
      </p>
      {newer && (
        <button
          type="button"
          className="button small"
          onClick={() => update().catch((error) => tell(messageOf(error)))}
        >
          Update to version {newer.version}
        </button>
      )}
    </>
  );
}
