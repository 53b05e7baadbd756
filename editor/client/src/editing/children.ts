// A saved workflow is reused by inlining one version, so that this workflow's versions stay whole.
import type { Fragment } from "../document/fragments";
import { inputSchemaOf, schemasNeeded } from "../document/references";
import { asList, asNumber, asObject, asText, objectFrom } from "../json/values";
import type { JsonObject } from "../json/values";
import { nameFrom } from "../language/paths";
import { ask } from "./server";
import type { SavedWorkflow } from "./store";

export const originOf = (node: JsonObject) => asObject(asObject(node.metadata).origin);

export function newerVersion(node: JsonObject, saved: SavedWorkflow[]): SavedWorkflow | undefined {
  const origin = originOf(node);
  return saved.find(
    ({ slug, version }) => slug === origin.workflow && version > (asNumber(origin.version) ?? 0),
  );
}

export async function childFragment({ slug, title, version }: SavedWorkflow): Promise<Fragment> {
  const workflow = await ask<JsonObject>(`/workflows/${slug}/history/${version}/download/`);
  const out = asText(asObject(workflow.output).schemaId);
  const step = {
    node: "workflow",
    label: title,
    metadata: { origin: { workflow: slug, version } },
    input: objectFrom(asList(inputSchemaOf(workflow).required).map((name) => [asText(name), ""])),
    out,
    as: nameFrom(slug),
    workflow,
  };
  return { steps: [step], schemas: schemasNeeded(asObject(workflow.schemas), [out]) };
}
