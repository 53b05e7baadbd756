import * as icons from "lucide-react";
import type { Form } from "../language/definitions";

type Family = "person" | "model" | "tool" | "flow" | "value";

const LOOKS: Partial<Record<Form | "start" | "end", [icons.LucideIcon, Family]>> = {
  start: [icons.Play, "value"],
  end: [icons.Flag, "value"],
  Escalate: [icons.UserCheck, "person"],
  Agent: [icons.Bot, "model"],
  Decide: [icons.Lightbulb, "model"],
  Extract: [icons.ScanText, "model"],
  Report: [icons.FileText, "model"],
  ProseArtifact: [icons.FileText, "model"],
  Judge: [icons.Scale, "model"],
  Pick: [icons.MousePointerClick, "model"],
  Sift: [icons.Funnel, "model"],
  JudgedRoute: [icons.Signpost, "model"],
  ToolCall: [icons.Wrench, "tool"],
  ExecutorCall: [icons.Braces, "tool"],
  ShellCall: [icons.Terminal, "tool"],
  FileArtifact: [icons.Paperclip, "tool"],
  Code: [icons.Braces, "tool"],
  Workflow: [icons.Workflow, "tool"],
  Chain: [icons.ListOrdered, "flow"],
  If: [icons.Split, "flow"],
  ValueRoute: [icons.Signpost, "flow"],
  Try: [icons.LifeBuoy, "flow"],
  Map: [icons.Layers, "flow"],
  Loop: [icons.Repeat, "flow"],
  Parallel: [icons.Columns2, "flow"],
  Wait: [icons.Hourglass, "flow"],
  Stop: [icons.Flag, "flow"],
  Set: [icons.Tag, "value"],
  Compute: [icons.Sigma, "value"],
};

export type Look = keyof typeof LOOKS;

export function StepIcon({ look }: { look: Look | undefined }) {
  const [Icon, family] = (look && LOOKS[look]) ?? [icons.CircleHelp, "value"];
  return (
    <span className="flow-icon" data-family={family}>
      <Icon size={17} aria-hidden />
    </span>
  );
}
