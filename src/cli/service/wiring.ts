// The only place where real parts meet. Each goes on the stack as it starts, and so stops in the reverse order.

import { randomBytes } from 'node:crypto';
import { sql } from 'kysely';
import { adviceOnAbsentOwner } from '../../access/absent-owner.ts';
import { inviteAgain } from '../../access/accounts.ts';
import { HOLDFAST } from '../../access/may.ts';
import { ensureOwner } from '../../access/people.ts';
import { openPermissions } from '../../access/permissions/index.ts';
import { briefOnGuard } from '../../agent/calls/guard.ts';
import { createToolbox } from '../../agent/calls/toolbox.ts';
import { reviewCapPauses } from '../../agent/cap-pauses.ts';
import { builtInHooks } from '../../agent/hooks/index.ts';
import { startDueLearning } from '../../agent/learning/due.ts';
import { fairShare } from '../../agent/requests/fair-share.ts';
import { createVision } from '../../agent/requests/vision.ts';
import { reviewSearchPauses } from '../../agent/search-pauses.ts';
import { createVet } from '../../agent/vet-records.ts';
import { createApi } from '../../api/server.ts';
import { openBots } from '../../bots/index.ts';
import { builtInMessengers } from '../../bots/messengers.ts';
import { managerHome } from '../../bots/telegram/bots.ts';
import { type Changes, saveSettings } from '../../config/save.ts';
import type { ServiceRole } from '../../config/sections/cluster.ts';
import { taskQueueOf } from '../../contracts/workflows.ts';
import { adminsChat, tellAdmin } from '../../delivery/admin-notices.ts';
import { openExtensions } from '../../extensions/index.ts';
import { briefChat } from '../../knowledge/chat-briefing.ts';
import { openKnowledge } from '../../knowledge/index.ts';
import { openLinked } from '../../linked/index.ts';
import { listenForMail } from '../../mail/listener.ts';
import { openModels } from '../../models/index.ts';
import { routeGlobalFetch } from '../../network/fetch.ts';
import { createGuard } from '../../network/guard.ts';
import { watchForFaults } from '../../ops/alerts.ts';
import { startDailyBackups } from '../../ops/backup/daily.ts';
import { freeBytes } from '../../ops/disk.ts';
import { guardDisk } from '../../ops/disk-reserve.ts';
import { answers, checkHealth, type Probe } from '../../ops/health.ts';
import { startRetention } from '../../ops/retention.ts';
import { openUpgrades, type Plan } from '../../ops/upgrade/index.ts';
import { versionIn } from '../../ops/version.ts';
import { openAlarms } from '../../reminders/alarms.ts';
import { briefOnZone } from '../../reminders/users-zone.ts';
import { openSandbox } from '../../sandbox/index.ts';
import { ownPathsOf } from '../../sandbox/projects/own-paths.ts';
import { checkSettings, surroundingsOf } from '../../settings-check/index.ts';
import { listenForAnnouncements } from '../../store/announcements.ts';
import { storedCredentials } from '../../store/credentials.ts';
import { type Connection, openDatabase } from '../../store/database.ts';
import { claimInstall } from '../../store/install-id.ts';
import { openLeases } from '../../store/leases.ts';
import { prepareDatabase } from '../../store/migrate.ts';
import { despiteOutages } from '../../store/outage.ts';
import { hasWork, type Nudge, openTasks, startNudger, startSweeper } from '../../tasks/index.ts';
import { accessTo } from '../../temporal/access.ts';
import { connectWorkflows } from '../../temporal/workflows.ts';
import { withAdded } from '../../tools/added.ts';
import { openBrowsers } from '../../tools/browser/browsers.ts';
import { builtInFamilies } from '../../tools/index.ts';
import type { ManagerParts } from '../../tools/manager/desk.ts';
import { openMcp } from '../../tools/mcp/index.ts';
import { watchWasmTools } from '../../tools/wasm/index.ts';
import { channelWorker, connectToTemporal, startWorker } from '../../workers/worker.ts';
import { explainAs } from '../errors.ts';
import type { Install } from '../install.ts';
import { neighbours } from './neighbours.ts';
import type { TemporalServer } from './servers.ts';

export async function wire(
  { home, flags, checkout, settings, secrets, log }: Install,
  servers: { postgres: Connection; temporal: TemporalServer },
  options: ServiceOptions,
  stack: AsyncDisposableStack,
) {
  const atStart = settings();
  const { roles = [] } = options;
  const hasPeers = roles.length > 0;
  const is = (role: ServiceRole) => !hasPeers || roles.includes(role);
  const close = (part: { close(): PromiseLike<unknown> }) => part.close().then(() => {});

  routeGlobalFetch();
  const permissions = openPermissions({ home, settings, log });
  const extensions = stack.adopt(await openExtensions({ home, secrets, log }), close);
  const db = stack.adopt(openDatabase(servers.postgres, atStart.DATABASE_MAX_CONNECTIONS, log), (pool) =>
    pool.destroy(),
  );
  await prepareDatabase(db, atStart.DATABASE_MIGRATE_ON_STARTUP).catch(
    explainAs('Could not use Postgres. Check DATABASE_URL.'),
  );
  const place = { namespace: atStart.TEMPORAL_NAMESPACE, taskQueue: taskQueueOf(await claimInstall(db, home)) };
  const owner = await ensureOwner(db);
  const announcements = stack.adopt(listenForAnnouncements(servers.postgres, log), close);
  const guard = createGuard(() => settings().WEB_ALLOWED_HOSTS);
  const linked = stack.adopt(await openLinked({ db, announcements, secrets, guard, log }), close);

  const noTemporal = explainAs('Could not use Temporal. Check TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE.');
  const connection = stack.adopt(
    await connectToTemporal(
      { address: servers.temporal.address, ...(atStart.TEMPORAL_ADDRESS && accessTo(atStart)) },
      !atStart.TEMPORAL_ADDRESS,
      log,
    ).catch(noTemporal),
    close,
  );
  const workflows = connectWorkflows(connection, place, !atStart.TEMPORAL_ADDRESS, log);
  const preparing = workflows.prepare();
  stack.defer(() => preparing);
  const ownPaths = () => ownPathsOf({ home, checkout, config: flags.config }, settings());
  const sandbox = stack.adopt(openSandbox({ home, settings: atStart, log, ownPaths }), close);
  const models = stack.adopt(
    openModels({ settings, credentials: storedCredentials(db), onSecret: secrets.add, log }),
    close,
  );

  const oversight = { ...extensions.oversight, ...secrets };
  let follow = (_nudges: Nudge[]) => {};
  const tasks = openTasks({ db, oversight, neighbours, announcements, log }, (nudges) => follow(nudges));
  const alarms = openAlarms({ tasks, workflows, home, settings, log });
  const nudger = stack.adopt(
    await startNudger({ tasks, alarms, workflows, sandbox, log, isWorker: is('worker') }),
    close,
  );
  follow = nudger.follow;
  servers.temporal.onReturn?.(nudger.recover);
  const onSweep = () => startDueLearning(db, workflows, settings());
  const knowledge = stack.adopt(
    openKnowledge({ db, home, ownerId: owner.id, models, sandbox, settings, mask: secrets.mask, onSweep, log }),
    close,
  );
  const vision = createVision(db, models);
  const browsers = stack.adopt(openBrowsers({ store: db, settings, guard, log }), close);
  const ownUrl = Promise.withResolvers<string>();
  const toolNames = () => toolbox.allNames();
  const channel = (name: string) => bots.channel(name);
  const vet = createVet({ toolNames, hooks: builtInHooks, models, settings });
  const managing: ManagerParts = {
    settings,
    home: () => managerHome(settings()),
    channel,
    sandbox,
    vet,
    toolNames,
    hooks: builtInHooks,
  };
  const upgrades = openUpgrades({ home, checkout, settings }, options.onUpgrade);
  const families = builtInFamilies({
    checkout,
    upgrades,
    knowledge,
    linked,
    managing,
    settings,
    media: { settings, vision, guard },
    web: { settings, guard, browsers },
    ssh: { settings },
    sending: { settings, ownUrl: ownUrl.promise },
  });
  const mcp = stack.adopt(openMcp({ home, settings, credentials: storedCredentials(db), secrets, log }), close);
  const wasm = watchWasmTools(home, log);
  const toolbox = createToolbox(withAdded(families, () => [...extensions.families, wasm(), ...mcp.families()], log));
  const furtherCommands = () => extensions.commands;
  const sources = { home, flags, checkout, env: process.env };
  const save = (changes: Changes) => saveSettings(sources, changes);
  const messengers = () => [...Object.values(builtInMessengers), ...extensions.messengers];
  const bots = stack.adopt(
    await openBots({
      leases: hasPeers ? openLeases(db) : undefined,
      deliverFor: channelWorker(connection, place, { tasks, channel, settings, log }),
      messengers,
      onSecret: secrets.add,
      furtherCommands,
      saveSettings: save,
      db,
      tasks,
      models,
      toolbox,
      sandbox,
      knowledge,
      settings,
      announcements,
      log,
    }),
    close,
  );

  for (const fault of await checkSettings(atStart, surroundingsOf({ knowledge, toolbox, db }))) log.warn(fault);

  const absentOwner = options.bots && bots.states().length > 0 && (await adviceOnAbsentOwner(db));
  if (absentOwner) log.warn(absentOwner);

  const workerParts = {
    tasks,
    models,
    sandbox,
    toolbox,
    hooks: [...builtInHooks, ...extensions.hooks],
    briefers: [
      ...knowledge.briefers,
      briefChat(db),
      briefOnGuard(db, { settings, sandbox }),
      briefOnZone(db),
      mcp.brief,
    ],
    knowledge,
    permissions,
    settings,
    channel,
    senses: { settings, vision },
    mask: secrets.mask,
    maskUnfinished: secrets.maskUnfinished,
    log,
    attend: nudger.attend,
    inTurn: fairShare(() => settings().PERSON_MAX_CONCURRENT_REQUESTS),
  };
  const drainMs = (atStart.WORKER_DRAIN_SECS ?? (hasPeers ? 25 : 2)) * 1000;
  const polled = options.isTrial ? { ...place, taskQueue: `${place.taskQueue}-trial` } : place;
  if (!hasPeers) await nudger.releaseWork();
  const worker = is('worker')
    ? stack.adopt(await startWorker(connection, polled, { hasPeers, drainMs }, workerParts).catch(noTemporal), close)
    : undefined;

  const keepsHouse = worker !== undefined && !options.isTrial;
  if (keepsHouse) {
    stack.use(startRetention({ db, sandbox, settings }, log));
    stack.defer(startSweeper(() => reviewCapPauses(workerParts), log).stop);
    const botStates = () =>
      options.bots ? bots.states().map(({ spec, health }) => ({ name: spec.name, health })) : undefined;
    stack.defer(startSweeper(watchForFaults({ tasks, botStates, freeBytes: () => freeBytes(home) }), log).stop);
    stack.defer(startSweeper(() => reviewSearchPauses(tasks, settings()), log).stop);
    // Someone's own cluster keeps and archives histories by their rules.
    if (!atStart.TEMPORAL_ADDRESS) stack.defer(startSweeper(workflows.forgetChores, log).stop);
    stack.use(listenForMail({ tasks, linked, leases: hasPeers ? openLeases(db) : undefined, log }));
  }
  if (keepsHouse && (atStart.OTEL_EXPORTER_OTLP_ENDPOINT || atStart.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT)) {
    const { startTraces } = await import('../../ops/traces/index.ts');
    stack.use(startTraces({ db, settings: atStart, secrets, version: versionIn(checkout), log }));
  }
  const warnAdmin = (text: string) =>
    despiteOutages(() => tasks.transact(HOLDFAST, async (change) => tellAdmin(await adminsChat(change), { text })));
  const disk = stack.use(guardDisk(home, log, warnAdmin));
  const database = { db, connection: servers.postgres };
  const backups = keepsHouse
    ? stack.use(startDailyBackups({ home, checkout, database, settings, freeBytes, tell: warnAdmin, log }))
    : undefined;

  const probes: Record<string, Probe> = {
    postgres: answers('Postgres', () => sql`select 1`.execute(db)),
    temporal: answers('Temporal', workflows.ping),
    permissions: permissions.health,
    disk: disk.health,
    ...(worker && { worker: worker.health }),
  };
  const health = () => {
    const listening = options.bots ? bots.states() : [];
    return checkHealth({
      ...probes,
      ...Object.fromEntries(listening.map(({ spec, health }) => [spec.name, () => health])),
    });
  };
  const localToken = randomBytes(32).toString('base64url');
  secrets.add(localToken);
  const temporal = { namespace: place.namespace, ui: servers.temporal.ui };
  const apiParts = {
    home,
    sources,
    settings,
    localToken,
    mask: secrets.mask,
    maskUnfinished: secrets.maskUnfinished,
    db,
    tasks,
    announcements,
    models,
    sandbox,
    toolbox,
    bots,
    managing,
    knowledge,
    linked,
    mcp: mcp.admin,
    furtherCommands,
    saveSettings: save,
    furtherRoutes: extensions.routes,
    temporal,
    health,
    upgrades,
    log,
  };
  const api = stack.adopt(await createApi(apiParts, { isWhole: is('api') }), close);
  const url = await api
    .listen({ host: atStart.HOLDFAST_HOST, port: atStart.HOLDFAST_PORT })
    .catch(explainAs('Could not listen. Check HOLDFAST_HOST and HOLDFAST_PORT.'));
  ownUrl.resolve(url);

  if (options.bots) bots.listen();
  // Not for a trial or a single command, which have neither bots nor peers.
  if (hasPeers ? is('api') : options.bots) stack.use(extensions.startServices({ url, token: localToken }));
  await models.warm();
  const inviteOwner = async () => (owner.login || !is('api') ? undefined : inviteAgain(db, owner.id));
  return {
    api: { url, token: localToken },
    inviteOwner,
    hasWork: () => hasWork(db),
    backUpIfDue: async () => (await backups?.keepUp()) ?? false,
    failure: worker?.failure ?? new Promise(() => {}),
  };
}

export interface ServiceOptions {
  /** Without this nothing comes in from messengers, though what they are owed is still sent. */
  bots: boolean;
  /** If there are any, other processes take the rest. */
  roles?: ServiceRole[];
  /** Its worker polls a queue that is always empty, so no task moves. */
  isTrial?: boolean;
  /** Given by a caller that will stop the service and switch versions. */
  onUpgrade?(plan: Plan): void;
}
