import { type ChangeEvent, type RefObject, useRef, useState } from 'react';
import { codeOf } from '../shared/api.js';
import type { Complaints, FieldProps } from '../shared/fields.js';
import { useLeavingWarning } from '../shared/leaving.js';
import { isSame, nameOf, type Path, valueAt } from '../shared/paths.js';
import { FieldError, isUnanswered } from '../shared/refusal.js';
import { ignoreRepeatedClicks, useAction } from './action.js';
import { inputsOf, type Messages, ownMessages, refusalMessages, showFirst } from './field-messages.js';
import { type Edits, useEdits } from './use-edits.js';

export interface Question {
  question: string;
  consequence: string;
  /** Of the button that goes ahead. */
  label: string;
  /** Red, unless the step is an ordinary one. */
  colour?: string;
}

interface FormOptions<Values, Answer> {
  /** It may be live data. */
  initial: Values;
  /**
   * Reads the stored values just before a send, where `initial` may be a few seconds old.
   * If `send` then meets a newer version still, both are tried again.
   */
  reread?: () => Promise<Values>;
  /** A field's stored value in words, for the message that somebody else has changed it. */
  describe?: (name: string, stored: Values) => string;
  check?: (values: Values) => Complaints;
  confirm?: (values: Values, edits: Partial<Values>) => Question | false | undefined;
  send: (values: Values, edits: Partial<Values>) => Promise<Answer>;
  onDone?: (answer: Answer, values: Values) => unknown;
  /** The form's name for a field, by the words with which the service's refusals of it begin. */
  fieldOf?: Record<string, string>;
}

export type { FieldProps };

export interface FormStatus {
  ref: RefObject<HTMLFormElement | null>;
  isChanged: boolean;
  isPending: boolean;
  isDone: boolean;
  /** A failure that no field shows. */
  failure: unknown;
  question: Question | undefined;
  submit: () => void;
  answer: (goesAhead: boolean) => void;
  reset: () => void;
}

export interface FormState<Values> extends FormStatus {
  values: Values;
  set: <Name extends keyof Values & string>(name: Name, value: Values[Name]) => void;
  field: <Name extends keyof Values & string>(name: Name) => FieldProps<Values[Name]>;
  at: <Value>(...path: Path) => FieldProps<Value>;
  toggle: (...path: Path) => Omit<FieldProps<never>, 'value'> & { checked: boolean };
}

const TRIES_MAX = 3;

function valueOf(change: unknown): unknown {
  if (!(change instanceof Object && 'nativeEvent' in change)) return change;
  const { type, checked, value } = (change as ChangeEvent<HTMLInputElement>).target;
  return type === 'checkbox' ? checked : value;
}

function isEmpty(values: unknown, name: string): boolean {
  const value = valueAt(values, name.split(/[.[\]]+/).filter(Boolean));
  return typeof value === 'string' ? value.trim() === '' : isSame(value, null) || isSame(value, []);
}

/** Checks, sends and reports on a form's values. `Form` draws it. */
export function useForm<Values extends object, Answer>(
  options: FormOptions<Values, Answer>,
): FormState<Values> {
  const draft = useEdits(options.initial);
  const [messages, setMessages] = useState<Messages>({});
  const sending = useSending(options, draft, setMessages);
  const set = (path: Path, value: unknown): void => {
    draft.set(path, value, sending.isPending);
    const edited = nameOf(path);
    setMessages((all) => Object.fromEntries(Object.entries(all).filter(([name]) => !isWithin(name, edited))));
  };
  const at = <Value>(...path: Path): FieldProps<Value> => ({
    name: nameOf(path),
    'data-field': nameOf(path),
    error: messages[nameOf(path)],
    value: valueAt(draft.values, path) as Value,
    onChange: (change) => set(path, valueOf(change)),
  });
  return {
    ...sending,
    values: draft.values,
    set: (name, value) => set([name], value),
    field: at,
    at,
    toggle(...path) {
      const { value, ...props } = at(...path);
      return { ...props, checked: value === true };
    },
  };
}

function isStored(edits: object, stored: object): boolean {
  return Object.keys(edits).length > 0 && isSame({ ...stored, ...edits }, stored);
}

function isWithin(one: string, other: string): boolean {
  const [short, long] = [one, other].toSorted((first, second) => first.length - second.length);
  return long.startsWith(short) && /^($|[.[])/.test(long.slice(short.length));
}

async function sendUnlessOvertaken<Values extends object, Answer>(
  options: FormOptions<Values, Answer>,
  draft: Edits<Values>,
  triesLeft = TRIES_MAX,
): Promise<Answer> {
  const stored = (await options.reread?.()) ?? options.initial;
  const [name] = draft.overtaken(stored);
  if (name) {
    draft.rebase({ [name]: valueAt(stored, [name]) } as Partial<Values>);
    const theirs = options.describe ? ` to “${options.describe(name, stored)}”` : '';
    throw new FieldError(
      name,
      `Somebody else has just changed this${theirs}. Save again to replace that with yours.`,
    );
  }
  return options.send(draft.values, draft.edits).catch((error: unknown) => {
    if (codeOf(error) !== 'version-mismatch' || !options.reread || triesLeft === 1) throw error;
    return sendUnlessOvertaken(options, draft, triesLeft - 1);
  });
}

function useSending<Values extends object, Answer>(
  options: FormOptions<Values, Answer>,
  draft: Edits<Values>,
  setMessages: (messages: Messages) => void,
): FormStatus {
  const { values, edits } = draft;
  const ref = useRef<HTMLFormElement>(null);
  const [question, setQuestion] = useState<Question>();
  const [failure, setFailure] = useState<unknown>();
  const isChanged = Object.keys(edits).length > 0;
  const liftWarning = useLeavingWarning(isChanged);
  const report = (messages: Messages, error?: unknown): void => {
    const isShown = Object.keys(messages).some((name) => inputsOf(ref.current).has(name));
    setMessages(messages);
    setFailure(isShown ? undefined : error);
    showFirst(messages, ref.current);
  };
  const sending = useAction(
    async (sent: Edits<Values>) => {
      const answer = await sendUnlessOvertaken(options, sent);
      liftWarning();
      await options.onDone?.(answer, sent.values);
      sent.rebase(sent.edits);
    },
    { onError: (error) => report(refusalMessages(error, ref.current, options.fieldOf), error) },
  );
  const submit = (): void => {
    if (sending.isPending) return;
    ignoreRepeatedClicks();
    const checked = Object.entries(options.check?.(values) ?? {}).filter(([, message]) => message);
    const own = ownMessages(ref.current, (name) => isEmpty(values, name));
    const messages = { ...(Object.fromEntries(checked) as Messages), ...own };
    const [first] = Object.entries(messages);
    report(messages, first && new FieldError(...first));
    if (first) return;
    const asked = options.confirm?.(values, edits);
    if (asked) setQuestion(asked);
    else sending.mutate(draft);
  };
  // An answer was lost, but the live values have since shown what was sent.
  const isSeenDone = isUnanswered(failure) && isStored(sending.variables?.edits ?? {}, options.initial);
  return {
    ref,
    isChanged,
    isPending: sending.isPending,
    isDone: sending.isSuccess || isSeenDone,
    failure: isSeenDone ? undefined : failure,
    question,
    submit,
    answer(goesAhead) {
      setQuestion(undefined);
      if (goesAhead) sending.mutate(draft);
    },
    reset() {
      draft.reset();
      sending.reset();
      report({});
    },
  };
}
