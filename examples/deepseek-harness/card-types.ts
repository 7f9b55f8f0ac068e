// Compiles only while each card type is assignable to the harness's type of the same name, and has the same fields.
import type * as theirs from '@deepseek-ai/dsh-tools';
import type * as ours from 'responses-client/cards';

type Fields<T> = T extends unknown ? keyof T : never;
type Unshared<A, B> = Exclude<Fields<A>, Fields<B>> | Exclude<Fields<B>, Fields<A>>;
type Matches<Ours extends Theirs, Theirs> = Unshared<Ours, Theirs>;
type None<Names extends never> = Names;

export type Checks = [
  None<Matches<ours.ToolCallKind, theirs.ToolCallKind>>,
  None<Matches<ours.FileLocation, theirs.FileLocation>>,
  None<Matches<ours.FileDiff, theirs.FileDiff>>,
  None<Matches<ours.ReadFileLine, theirs.ReadFileLine>>,
  None<Matches<ours.SearchLineMatch, theirs.SearchLineMatch>>,
  None<Matches<ours.SearchFileMatches, theirs.SearchFileMatches>>,
  None<Matches<ours.WebSource, theirs.WebSource>>,
  None<Matches<ours.ToolResult, theirs.ToolResult>>,
  None<Matches<ours.GenericCallView, theirs.GenericCallView>>,
  None<Matches<ours.TerminalCallView, theirs.TerminalCallView>>,
  None<Matches<ours.DiffCallView, theirs.DiffCallView>>,
  None<Matches<ours.ToolCallView, theirs.ToolCallView>>,
  None<Matches<ours.GenericResultView, theirs.GenericResultView>>,
  None<Matches<ours.TerminalResultView, theirs.TerminalResultView>>,
  None<Matches<ours.DiffResultView, theirs.DiffResultView>>,
  None<Matches<ours.SearchMatchesResultView, theirs.SearchMatchesResultView>>,
  None<Matches<ours.SearchPathsResultView, theirs.SearchPathsResultView>>,
  None<Matches<ours.SearchResultView, theirs.SearchResultView>>,
  None<Matches<ours.ReadResultView, theirs.ReadResultView>>,
  None<Matches<ours.WebSearchResultView, theirs.WebSearchResultView>>,
  None<Matches<ours.WebFetchResultView, theirs.WebFetchResultView>>,
  None<Matches<ours.WebResultView, theirs.WebResultView>>,
  None<Matches<ours.ToolResultView, theirs.ToolResultView>>,
];
