// A judge's raw answers, to and from a value with a confidence.
import { asList, asNumber, asObject, entriesOf, objectFrom } from "../json/values";
import type { Json, JsonObject, Maybe } from "../json/values";

export function valueOfAnswer(answer: JsonObject): Maybe {
  if (answer.type === "noul") return asNumber(answer.noul)! >= 0.5;
  return answer.type === "score" ? Math.round(asNumber(answer.score)!) : answer.choice;
}

export function confidenceOf(answer: JsonObject): number {
  const share =
    answer.type === "noul" ? Math.abs(asNumber(answer.noul)! - 0.5) * 2 : (asNumber(answer.confidence) ?? 0);
  return Number(share.toFixed(4));
}

export function rawAnswer(question: JsonObject, value: Json, confidence: number): JsonObject {
  if (question.type === "boolean") {
    // Exactly a half reads as yes, so an unsure no must stay below it.
    return { type: "noul", noul: 0.5 + (value ? confidence / 2 : -Math.max(confidence / 2, 0.00001)) };
  }
  const chances = (options: Json[], sure: number) =>
    objectFrom(options.map((one) => [String(one), (1 - sure) / options.length + (one === value ? sure : 0)]));
  if (question.enum) {
    return {
      type: "choice",
      choice: value,
      probabilities: chances(asList(question.enum), confidence),
      confidence,
    };
  }
  const levels = asList(question.criteria);
  const legend = objectFrom(levels.map((level, index) => [String(index), level]));
  return { type: "score", score: value, legend, probabilities: chances([...levels.keys()], 1), confidence };
}

export function sureAnswers(questions: JsonObject): JsonObject {
  const first = (question: JsonObject) =>
    asList(question.enum)[0] ?? (question.type === "boolean" ? true : 0);
  return objectFrom(
    entriesOf(questions).map(([id, one]) => [id, rawAnswer(asObject(one), first(asObject(one)), 1)]),
  );
}

/** What a judge step writes for these answers: the values, and their sidecar. */
export function decoded(answers: Maybe): [JsonObject, JsonObject] {
  const each = (read: (answer: JsonObject) => Maybe) =>
    objectFrom(entriesOf(answers).map(([id, answer]) => [id, read(asObject(answer))]));
  const confidence = each(confidenceOf);
  const [weakest, lowest] =
    entriesOf(confidence).sort(([, one], [, other]) => Number(one) - Number(other))[0] ?? [];
  return [each(valueOfAnswer), { answers, confidence, weakest, min_confidence: lowest }];
}
