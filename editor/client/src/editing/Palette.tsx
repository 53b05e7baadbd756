import { StepIcon } from "../canvas/icons";
import { useState } from "react";
import type { Fragment } from "../document/fragments";
import { homeOf, homeOfLane, labelOf, noteOf } from "../document/outline";
import type { Slot } from "../document/outline";
import { inputSchemaOf } from "../document/references";
import { useValuesAt } from "../inspector/values";
import { stringify } from "../json/codec";
import { asObject, keysOf, objectFrom, entriesOf, isObject } from "../json/values";
import { counted, stepInWords } from "../language/wording";
import { Chooser } from "../ui/Chooser";
import type { Choice } from "../ui/Chooser";
import { childFragment } from "./children";
import { copied, insert, wrapIn } from "./commands";
import { OFFERS, WRAPPERS, confidenceGate, toolFragment } from "./offers";
import type { Offer } from "./offers";
import { messageOf, page } from "./server";
import { closeDialog, currentDocument, currentOutline, select, tell, useEditor } from "./store";

interface Props {
  slot: Slot;
  anchor: Element | null;
}

const choiceOf = ({ title, description, group, also, form }: Offer) => ({
  title,
  group,
  also,
  detail: description,
  icon: <StepIcon look={form} />,
});

function GateSubject({ slot, anchor }: Props) {
  const { lane, index } = slot;
  const values = useValuesAt(lane.steps[index]?.pointer ?? `${lane.pointer}/steps/${index}`);
  const inputs = keysOf(inputSchemaOf(homeOf(currentDocument(), homeOfLane(lane))).properties);
  const choices = (values ?? [])
    .filter(({ path }) => !/[.$]/.test(path))
    .reverse()
    .map(({ path, type, schema }) => ({
      title: path,
      aside: type,
      choose() {
        closeDialog();
        insert(slot, confidenceGate(path, schema, inputs), [path]);
      },
    }));
  const empty = values ? "There is no result to check yet. First add the step that makes it." : "Looking…";
  return (
    <Chooser
      title="Which result should the gate check"
      {...{ anchor, choices, empty }}
      onClose={closeDialog}
    />
  );
}

export function Palette({ slot, anchor }: Props) {
  const { tools, workflows } = useEditor((state) => state.catalog);
  const [gating, setGating] = useState(false);
  if (gating) return <GateSubject slot={slot} anchor={anchor} />;
  const adding = (fragment: Fragment) => () => {
    closeDialog();
    insert(slot, fragment);
  };
  const clipboard = copied();
  const choices: Choice[] = [
    ...(clipboard
      ? [{ title: `Paste ${counted(clipboard.steps.length, "step")}`, choose: adding(clipboard) }]
      : []),
    {
      title: "Confidence gate",
      detail: "The judge checks a result. If it is unsure, an agent tries once, and then a person is asked.",
      group: "Ready-made",
      icon: <StepIcon look="Judge" />,
      choose: () => setGating(true),
    },
    ...OFFERS.map((offer) => ({ ...choiceOf(offer), choose: adding(offer.fragment) })),
    ...tools.map((tool) => ({
      title: `Use ${tool.name}`,
      detail: tool.description,
      group: "Your tools",
      icon: <StepIcon look="ToolCall" />,
      choose: adding(toolFragment(tool)),
    })),
    ...workflows
      .filter(({ slug }) => slug !== page.slug)
      .map((saved) => ({
        title: `Run ${saved.title}`,
        detail: `Version ${saved.version} of that workflow, as one step.`,
        also: "child reuse another",
        group: "Your workflows",
        icon: <StepIcon look="Workflow" />,
        choose() {
          closeDialog();
          childFragment(saved).then(
            (child) => insert(slot, child),
            (error) => tell(messageOf(error)),
          );
        },
      })),
  ];
  return <Chooser title="Add a step" anchor={anchor} choices={choices} onClose={closeDialog} />;
}

export function WrapChooser() {
  const choices = WRAPPERS.map((offer) => ({
    ...choiceOf(offer),
    choose: () => (closeDialog(), wrapIn(offer.fragment)),
  }));
  return <Chooser title="Wrap in" anchor={null} choices={choices} onClose={closeDialog} />;
}

export function Finder() {
  const choices = currentOutline().steps.map((step) => ({
    title: labelOf(step),
    detail:
      noteOf(step.node) || stepInWords(step.node, asObject(homeOf(currentDocument(), step.home).schemas)),
    // Not what it holds, or every step around a match would match too.
    also: stringify(
      objectFrom(
        entriesOf(step.node).filter(
          ([, value]) => !step.lanes.length || !(isObject(value) || Array.isArray(value)),
        ),
      ),
    ),
    icon: <StepIcon look={step.form} />,
    choose: () => (closeDialog(), select(step.id)),
  }));
  return <Chooser title="Find a step" anchor={null} choices={choices} onClose={closeDialog} />;
}
